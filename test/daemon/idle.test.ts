import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { loadConfig } from "../../src/config/load.js";
import { startDaemon } from "../../src/daemon/daemon.js";
import { project, until } from "../cli/project.js";
import { describeWith } from "../support/needs.js";

const children = () =>
  execFileSync("ps", ["-A", "-ww", "-o", "ppid=,args="], { encoding: "utf8" })
    .split("\n")
    .filter((line) => parseInt(line) === process.pid && /daemon\/\w+-process/.test(line));

describeWith(["ps"], "an idle daemon", () => {
  test("ends its processes, and starts others for the next run and request", async () => {
    const { cwd } = project([{ name: "in", pipeline: "none" }], { "in/a.txt": "a" });
    const config = loadConfig(join(cwd, "quadmill.yaml"));
    const server = { ...config.server, port: 0 };
    const daemon = await startDaemon(() => ({ ...config, data_dir: join(cwd, "data"), server }), {
      idleMs: 100,
    });
    onTestFinished(() => daemon.stop());
    expect(children()).toHaveLength(1);

    for (const files of [2, 3]) {
      await until(() => children().length === 0);
      writeFileSync(join(cwd, `in/${files}.txt`), String(files));
      const ended = new Promise((resolve) => daemon.service.onRunEnded((_, manifest) => resolve(manifest)));
      await fetch(`${daemon.url}/api/sources/in/runs`, { method: "POST" });
      expect(await ended).toMatchObject({ status: "succeeded" });
      expect((await (await fetch(`${daemon.url}/api/files`)).json()).files).toHaveLength(files);
      expect((await fetch(`${daemon.url}/readyz`)).status).toBe(200);
    }
  });
});
