import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { Parser } from "n3";
import { expect, onTestFinished, test } from "vitest";
import { entry, quadmill, spawnQuadmill } from "../support/cli.js";
import { describeWith } from "../support/needs.js";
import { scratch, writeFiles } from "../support/scratch.js";
import { project, until } from "./project.js";

const NAMES = "SELECT ?name { ?file doc:name ?name } ORDER BY ?name";
const jsonLines = (text: string) =>
  text
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));

test("what one process ingests, the next can query in each format, and export", async () => {
  const { cwd, run } = project([], { "in/a.txt": "one", "in/copy.txt": "one", "in/b\x1b[2J.txt": "two" });
  expect(await run("ingest", "in", "--pipeline", "none")).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(
      /succeeded in .*: 2 new, 1 duplicate, 0 unchanged, 0 failed; \d+ triples added\n$/,
    ),
    stderr: "",
  });
  const [table, json, ask, turtle, wrong, trig] = await Promise.all([
    run("query", "SELECT ?name ?type { ?file doc:name ?name ; a ?type } ORDER BY ?name"),
    quadmill(["query", "--file", "-", "--format", "json"], { cwd, input: `\uFEFF${NAMES}` }),
    run("query", "ASK { ?s ?p ?o }", "--graph", "urn:other"),
    run("query", "CONSTRUCT WHERE { ?file doc:name ?name }"),
    run("query", NAMES, "--format", "turtle"),
    run("export", "--format", "trig"),
  ]);
  expect(table.stdout.split("\n").slice(2)).toEqual([
    "a.txt           doc:File",
    "b\\u001b[2J.txt  doc:File",
    "",
  ]);
  expect(JSON.parse(json.stdout).results.bindings[1].name.value).toBe("b\x1b[2J.txt");
  expect(ask.stdout).toBe("false\n");
  expect(new Parser().parse(turtle.stdout)).toHaveLength(2);
  expect(wrong).toMatchObject({ code: 2, stdout: "" });
  expect(new Parser().parse(trig.stdout).map(({ object }) => object.value)).toContain("copy.txt");
});

test("typed paths are relative to the working folder, and --json and --emit have standard output alone", async () => {
  const cwd = scratch({
    "etc/q.yaml": "data_dir: state",
    "in/a.txt": "a",
    "in/b.tmp": "b",
    "in/sub/c.txt": "c",
  });
  const ingest = (...args) =>
    quadmill(["--config", "etc/q.yaml", "ingest", "in", "--data-dir", "data", ...args], { cwd });
  const first = await ingest(
    "--pipeline",
    "none",
    "--no-recursive",
    "--exclude",
    "*.tmp",
    "--output-path",
    "out",
    "--json",
  );
  expect(jsonLines(first.stdout)).toMatchObject([{ status: "succeeded", counts: { ingested: 1 } }]);
  expect(readdirSync(cwd).sort()).toEqual(["data", "etc", "in", "out"]);
  expect(readdirSync(join(cwd, "etc"))).toEqual(["q.yaml"]);

  // Flags that are left out keep their last values.
  const second = await ingest("--recursive", "--emit", "turtle");
  const keys = new Parser().parse(second.stdout).filter(({ predicate }) => predicate.value.endsWith("#key"));
  expect(keys.map(({ object }) => object.value)).toEqual(["sub/c.txt"]);
  expect(second.stderr).toContain("1 new, 0 duplicate, 1 unchanged");
});

test("a refused source does not stop the others, and a failed file shows its cause everywhere", async () => {
  const sources = [
    { name: "missing" },
    { name: "in", pipeline: "checked", schedule: "0 6 * * *", timezone: "Asia/Tokyo" },
  ];
  const { cwd, run } = project(sources, { "in/good.txt": "good", "in/\u202ebad.txt": "bad" });
  const ingest = await run("ingest", "--trace", "trace.jsonl");
  expect(ingest.code).toBe(1);
  expect(ingest.stderr).toMatch(/^quadmill: missing: .*\n$/);
  expect(ingest.stdout).toMatch(
    /^in: partial .*1 failed.*\n {2}error: \\u202ebad.txt \(step check\): .*this file is bad/,
  );
  const traced = jsonLines(readFileSync(join(cwd, "trace.jsonl"), "utf8"));
  expect(traced.map(({ status }) => status).sort()).toEqual(["executed", "failed"]);

  const [status, json, shown] = await Promise.all([
    run("status"),
    run("status", "--json", "--source", "in"),
    run("runs", traced[0].run_id),
  ]);
  expect(status.stdout).toMatch(/next run +\S+T21:00:00Z/);
  expect(status.stdout).toMatch(/\\u202ebad.txt \(step check\): .*this file is bad.*permanent/);
  expect(JSON.parse(json.stdout)).toMatchObject({
    sources: [{ name: "in", failed: 1, next_run_at: expect.stringContaining("T21:00") }],
    failures: [{ key: "\u202ebad.txt" }],
  });
  expect(shown.stdout).toMatch(/this file is bad[^]*\ncheck +\d/);
});

test("a dry run says what a run then does, and diff and runs show it", async () => {
  const { cwd, run } = project([{ name: "in" }], { "in/a.txt": "a", "in/b.txt": "b" });
  await run("ingest");
  rmSync(join(cwd, "in/b.txt"));
  writeFiles(cwd, { "in/c.txt": "c" });
  expect((await run("ingest", "--dry-run")).stdout).toMatch(
    /^would read c.txt\nwould retract b.txt\nin: dry run/,
  );
  await run("ingest");
  const [diff, runs] = await Promise.all([run("diff"), run("runs")]);
  expect(diff.stdout.trimEnd().split("\n").sort()).toEqual(["added    c.txt", "removed  b.txt"]);
  expect(runs.stdout.match(/ succeeded /g)).toHaveLength(2);
});

test("verify fails until it has repaired; forget says what comes back; backup and rebuild work", async () => {
  const { cwd, run } = project([{ name: "in", output_path: "out" }], { "in/a.txt": "a" });
  await run("ingest");
  rmSync(
    join(
      cwd,
      "out",
      readdirSync(join(cwd, "out")).find((name) => name.endsWith(".txt")),
    ),
  );
  expect(await run("verify")).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("1 difference, 0 repaired"),
  });
  expect(await run("verify", "--repair")).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("1 repaired"),
  });

  expect((await run("backup", "copy.db")).code).toBe(0);
  expect(readFileSync(join(cwd, "copy.db"), "latin1")).toMatch(/^SQLite format 3/);
  expect((await run("forget", "in/a.txt")).stdout).toMatch(
    /^Forgot 1 object[^]*will come back[^]*in\/a\.txt\n$/,
  );

  rmSync(join(cwd, ".quadmill"), { recursive: true });
  expect(await run("rebuild")).toMatchObject({ code: 0, stdout: expect.stringContaining("in: succeeded") });
});

test("validate gives identities, a diagram, or the problems, and makes no data folder", async () => {
  const { cwd, run } = project([{ name: "in", pipeline: "checked" }], {
    "bad.yaml":
      "pipelines:\n  p:\n    steps:\n      - { id: a, type: txet }\n      - { id: b, type: chunk, after: [c] }",
  });
  const [valid, diagram, bad] = await Promise.all([
    run("validate"),
    run("validate", "--mermaid"),
    run("validate", "--config", "bad.yaml"),
  ]);
  expect(valid.stdout).toMatch(/plid-[\da-f]{64}[^]*step +check +[\da-f-]{36}/);
  expect(diagram.stdout).toMatch(/^flowchart/);
  expect(bad).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/^quadmill: bad.yaml:4: .*\nquadmill: bad.yaml:5: /),
  });
  expect(existsSync(join(cwd, ".quadmill"))).toBe(false);
});

test("SIGINT ends a run with its manifest, and meanwhile a second run is refused", async () => {
  const { cwd, run, stepWaits } = project([{ name: "in", pipeline: "checked" }], { "in/a.txt": "wait" });
  const { child, ended } = spawnQuadmill(["ingest", "--json"], { cwd });
  await stepWaits();
  expect((await run("ingest")).code).toBe(2);
  child.kill("SIGINT");
  const { code, stdout } = await ended;
  expect([code, JSON.parse(stdout).status]).toEqual([1, "failed"]);
});

test("a second signal exits at once", async () => {
  const { cwd, stepWaits } = project([{ name: "in", pipeline: "checked" }], { "in/a.txt": "wait" });
  const { child, ended } = spawnQuadmill(["ingest"], { cwd });
  await stepWaits();
  // While it is stopped, both signals wait for it.
  for (const signal of ["SIGSTOP", "SIGINT", "SIGTERM", "SIGCONT"]) child.kill(signal);
  const { code, stdout } = await ended;
  expect([130, 143]).toContain(code);
  expect(stdout).toBe("");
});

test("a closed pipe is quiet, and does not stop a run", async () => {
  const { cwd, run } = project([{ name: "a" }, { name: "b" }], { "a/a.txt": "a", "b/b.txt": "b" });
  for (const command of ["ingest", "export"]) {
    const { child, ended } = spawnQuadmill([command], { cwd });
    child.stdout.destroy();
    expect(await ended).toMatchObject({ code: 0, stderr: "" });
  }
  expect((await run("query", NAMES, "--format", "csv")).stdout).toBe("name\r\na.txt\r\nb.txt\r\n");
});

describeWith(["python3"], "on a terminal", () => {
  test("progress is drawn, and cleared before the summary", async () => {
    const { cwd } = project([{ name: "in", pipeline: "checked" }], { "in/a.txt": "wait" });
    const pty = ["-c", "import pty, sys; pty.spawn(sys.argv[1:])", process.execPath, entry(), "ingest"];
    const child = spawn("python3", pty, { cwd });
    onTestFinished(() => void child.kill());
    let screen = "";
    child.stdout.on("data", (bytes) => (screen += bytes));
    await until(() => screen.includes("1 listed: 0 new"));
    writeFiles(cwd, { go: "" });
    await once(child, "close");
    expect(screen.split("\r\x1b[K").at(-1)).toMatch(/^in: succeeded/);
  });
});
