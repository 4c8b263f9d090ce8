import { spawnSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { canMount, OWN_MOUNTS } from "../storage/child.js";
import { entry } from "../support/cli.js";
import { textsIn } from "../support/project.js";
import { scratch } from "../support/scratch.js";

const mountable = canMount();

describe.runIf(mountable)(`a full disk${mountable ? "" : " [needs unshare with mounts]"}`, () => {
  test.each(["data", "out"])(
    "under %s/ stops the run with its cause; given room, the next run finishes",
    (small) => {
      const files = Object.fromEntries(
        Array.from({ length: 20 }, (_, n) => [`in/${n}.txt`, randomBytes(60_000).toString("hex")]),
      );
      const source = {
        name: "in",
        input_path: "in",
        output_path: "out",
        delete_from_input: true,
        settle: 0,
        hold: 0,
      };
      const cwd = scratch({
        ...files,
        [`${small}/.keep`]: "",
        "quadmill.yaml": JSON.stringify({ data_dir: "data", sources: [source] }),
      });
      const script = `
      quadmill() { "$NODE" "$ENTRY" "$@"; }
      mount -t tmpfs -o size=1m none ${small}
      quadmill ingest --json > full.json; echo $?
      ls in | wc -l
      mount -o remount,size=100m ${small}
      quadmill ingest > /dev/null; echo $?
      quadmill verify > /dev/null; echo $?
      ls in | wc -l
      cp -r out kept`;
      const env = { ...process.env, NODE: process.execPath, ENTRY: entry() };
      const { stdout, stderr } = spawnSync(OWN_MOUNTS[0], [...OWN_MOUNTS.slice(1), "sh", "-c", script], {
        cwd,
        env,
        encoding: "utf8",
      });
      expect(stdout.trim().split(/\s+/), stderr).toEqual(["1", "20", "0", "0", "0"]);
      expect(JSON.parse(textsIn(cwd)["full.json"])).toMatchObject({
        status: "failed",
        errors: expect.arrayContaining([expect.objectContaining({ code: "disk_full" })]),
      });
      expect(
        Object.values(textsIn(join(cwd, "kept")))
          .filter(Boolean)
          .sort(),
      ).toEqual(Object.values(files).sort());
    },
  );
});
