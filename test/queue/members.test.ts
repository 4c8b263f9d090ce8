import { expect, test } from "vitest";
import { zipOf } from "../support/containers.js";
import { describeWith } from "../support/needs.js";
import { fleet, plugin, until } from "./fleet.js";

const BODY = `const text = String(await file.bytes());
  note(text);
  if (text === "w30") await gate();
  return { quads: [say(text)] };`;

describeWith(["valkey-server"], "a container", () => {
  test("is listed by a worker, and a run that is killed among its members commits none and resumes", async () => {
    const members = Object.fromEntries(Array.from({ length: 40 }, (_, n) => [`${n}.txt`, `w${n}`]));
    const steps = [
      { id: "unpack", type: "unpack" },
      { id: "gated", type: "./gated.js" },
    ];
    const f = await fleet(
      {
        "in/feed.zip": zipOf({ "inner.zip": zipOf(members) }),
        "gated.js": plugin("gated", BODY, 'accepts: ["text/*"],'),
      },
      { sources: [{ name: "in", input_path: "in", pipeline: "p" }], pipelines: { p: { steps } } },
    );
    await f.worker();
    const killed = f.ingest();
    await until(() => expect(f.notes().map(({ text }) => text)).toContain("w30"));
    killed.child.kill("SIGKILL");
    await killed.ended;
    expect(await f.graph()).toEqual([]);

    f.open();
    const resumed = await f.ingest().manifest;
    expect(resumed).toMatchObject({ status: "succeeded", steps: { unpack: { executed: 0 } } });
    // At least the first batch was finished.
    expect(resumed.steps.gated.executed).toBeLessThanOrEqual(40 - 16);

    const local = [...f.configure("local.yaml", { queue: undefined }), "--data-dir", "local"];
    await f.ingest(...local).manifest;
    const graph = await f.graph();
    expect(graph.filter((line) => line.includes("<urn:gated>"))).toHaveLength(40);
    expect(graph).toEqual(await f.graph(...local));
    expect((await f.run("verify")).code).toBe(0);
  });
});
