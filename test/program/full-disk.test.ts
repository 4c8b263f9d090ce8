import { spawnSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { canMount, OWN_MOUNTS } from "../storage/child.js";
import { entry } from "../support/cli.js";
import { textsIn } from "../support/project.js";
import { scratch } from "../support/scratch.js";

const mountable = canMount();

/** Runs a shell script with mounts of its own. `try NAME ARGS` runs the command, and keeps what it gave under NAME. */
function withMounts(cwd: string, script: string) {
  const prelude = `try() { name=$1; shift; $AS "$NODE" "$ENTRY" "$@" > $name.out 2> $name.err; echo $? > $name.code; }`;
  const env = { ...process.env, NODE: process.execPath, ENTRY: entry() };
  spawnSync(OWN_MOUNTS[0], [...OWN_MOUNTS.slice(1), "sh", "-c", `${prelude}\n${script}`], {
    cwd,
    env,
    timeout: 100_000,
  });
  const read = (name: string) => readFileSync(join(cwd, name), "utf8");
  return (name: string) => ({
    code: Number(read(`${name}.code`)),
    out: read(`${name}.out`),
    err: read(`${name}.err`),
  });
}

const folderWith = (files: object, source = {}) =>
  scratch({
    ...files,
    "data/.keep": "",
    "quadmill.yaml": JSON.stringify({
      data_dir: "data",
      sources: [{ name: "in", input_path: "in", ...source }],
    }),
  });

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

  test("lets the ledger be read and backed up, and stops a run with advice that loses nothing", () => {
    const result = withMounts(
      folderWith({ "in/a.txt": "apple" }, { pipeline: "none" }),
      `mount -t tmpfs -o size=4m none data
      try first ingest
      cat /dev/zero > data/filler
      try status status --json
      try export export
      try query query 'ASK { ?file doc:name "a.txt" }'
      try backup backup copy.sqlite
      try beside backup data/copy.sqlite
      echo pear > in/b.txt
      try ingest ingest
      : > data/spare-room; cat /dev/zero >> data/filler
      try spent status
      rm data/filler
      try again ingest
      mkdir restored; mv copy.sqlite restored/ledger.sqlite
      try restored export --data-dir restored`,
    );
    for (const name of ["first", "status", "export", "query", "backup", "again", "restored"])
      expect([name, result(name).code], result(name).err).toEqual([name, 0]);
    expect(result("query").out).toContain("true");
    expect(result("export").out).toContain('"a.txt"');
    expect(result("restored").out).toBe(result("export").out);
    expect(result("beside")).toMatchObject({ code: 1, err: expect.stringContaining("a disk that has room") });
    for (const { code, out, err } of [result("ingest"), result("spent")]) {
      expect(code).not.toBe(0);
      expect(out + err).toMatch(/disk.* is full\. Free some space, but delete nothing in the data folder/);
    }
  });

  test("is not blamed for a read-only file system or for permissions, and no other data folder is advised", () => {
    const result = withMounts(
      folderWith({ "in/a.txt": "apple" }, { pipeline: "none" }),
      `mount -t tmpfs none data
      try first ingest
      mount -o remount,ro data
      try readonly ingest
      mount -o remount,rw data
      chmod 0 data
      AS="setpriv --bounding-set=-dac_override,-dac_read_search" try denied status`,
    );
    expect(result("readonly")).toMatchObject({
      code: 2,
      err: expect.stringMatching(/is read-only\. Mount it/),
    });
    expect(result("denied")).toMatchObject({
      code: 2,
      err: expect.stringMatching(/change their permissions\.\n$/),
    });
  });

  test("fails a file that could never fit in the spool with no_room, and still archives it", () => {
    const large = randomBytes(3_000_000).toString("hex");
    const cwd = folderWith({ "in/large.txt": large, "in/small.txt": "apple" }, { output_path: "out" });
    const result = withMounts(cwd, "mount -t tmpfs -o size=10m none data; try run ingest --json");
    expect(JSON.parse(result("run").out)).toMatchObject({
      status: "partial",
      errors: [{ key: "large.txt", code: "no_room" }],
    });
    expect(Object.values(textsIn(join(cwd, "out"))).includes(large)).toBe(true);
  });

  test("makes files wait their turn in the spool, new or not, with one process and duplicates among them", () => {
    const contents = Array.from({ length: 8 }, () => randomBytes(2_000_000));
    const files = Object.fromEntries([...contents, ...contents].map((bytes, n) => [`in/${n}.bin`, bytes]));
    const configuration = (ids: string[]) =>
      JSON.stringify({
        data_dir: "data",
        processes: 1,
        pipelines: { p: { steps: ids.map((id) => ({ id, type: `./${id}.mjs` })) } },
        sources: [{ name: "in", input_path: "in", output_path: "out", pipeline: "p" }],
      });
    const step = (id: string) => [
      `${id}.mjs`,
      `export default { type: "${id}", run: async ({ file }) => ({ value: (await file.bytes()).length }) };`,
    ];
    const cwd = folderWith({
      ...files,
      ...Object.fromEntries(["a", "b", "c"].map(step)),
      "first.yaml": configuration(["a"]),
      "second.yaml": configuration(["b", "c"]),
    });
    const result = withMounts(
      cwd,
      `mount -t tmpfs -o size=12m none data
      try first ingest --json --config first.yaml
      try second ingest --json --config second.yaml
      try verify verify --deep --config second.yaml`,
    );
    expect(JSON.parse(result("first").out)).toMatchObject({
      errors: [],
      counts: { ingested: 8, duplicates: 8 },
    });
    expect(JSON.parse(result("second").out)).toMatchObject({ errors: [], counts: { updated: 16 } });
    expect(result("verify").code, result("verify").out).toBe(0);
  });
});
