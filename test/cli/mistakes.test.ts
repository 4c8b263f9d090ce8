// A newcomer's slips, each of which once passed in silence or got a message that led elsewhere.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { open } from "../../src/index.js";
import { quadmill } from "../support/cli.js";
import { scratch } from "../support/scratch.js";
import { project } from "./project.js";

test("a configuration that is not being read is pointed out", async () => {
  const misnamed = await quadmill(["validate"], { cwd: scratch({ "quadmill.yml": "sources: []" }) });
  expect(misnamed).toMatchObject({ code: 2, stderr: expect.stringContaining("rename it to quadmill.yaml") });
  expect((await quadmill(["validate"], { cwd: scratch() })).stderr).toContain("no quadmill.yaml here");
});

test("a source's name as the location, an empty listing and an empty diff are explained", async () => {
  const { cwd, run } = project([{ name: "inbox", input_path: "in" }]);
  mkdirSync(join(cwd, "in"));
  expect((await run("ingest", "inbox")).stderr).toContain("give --source inbox");
  expect((await run("ingest")).stdout).toContain(`nothing is listed at ${join(cwd, "in")}`);
  expect(await run("diff")).toMatchObject({ code: 0, stdout: "", stderr: "No object changed.\n" });
});

test("an unknown key leads to the one that was meant", async () => {
  const pipelines = { p: { steps: [{ id: "rows", type: "table", mapping: "rows.rq" }] } };
  const { stderr } = await project([{ name: "in", archive: "out" }], {}, { pipelines }).run("validate");
  expect(stderr).toContain('archive: unknown key; the nearest is "output_path"');
  expect(stderr).toMatch(/mapping: unknown key.* go under "params"/);
});

test("a pipeline that no source names is marked, and a mistyped flag is not blamed on the file", async () => {
  const pipelines = { spare: { steps: [{ id: "text", type: "text" }] } };
  const { run } = project([{ name: "in" }], { "in/a.txt": "a" }, { pipelines });
  expect((await run("validate")).stdout).toMatch(
    /^pipeline spare \(no source names it\)$.*^pipeline none$/ms,
  );
  expect((await run("ingest", "--pipeline", "spar")).stderr).toMatch(
    /^quadmill: pipeline "spar": there is no/,
  );
});

test("the command points at a query's mistake", async () => {
  const { run } = project([{ name: "in" }], { ".quadmill/.keep": "" });
  const { code, stderr } = await run("query", "SELECT ?n {\n\t?f doc:name '東京' FILTER(?n == 1) }");
  expect([code, ...stderr.split("\n")]).toEqual([
    2,
    expect.stringContaining('line 2, column 29: SPARQL compares with a single "="'),
    "quadmill:    ?f doc:name '東京' FILTER(?n == 1) }",
    `quadmill: ${" ".repeat(32)}^`,
    "",
  ]);
});

test("a query's syntax error is given in words, not in ranges of code points", async () => {
  const mill = await open({}, { dataDir: scratch() });
  const reason = (sparql: string) =>
    mill.query(sparql).catch(({ message }) => message.split(/column \d+: /)[1]);
  try {
    expect(await reason("SELECT ?n {\n ?f doc:name '😀' ; foaf:name ?n }")).toMatch(
      /^the prefix "foaf:" is not declared/,
    );
    expect(await reason("SELECT ?n { ?f doc:name ?n\n")).toMatch(/^it ends before this "{" is closed. Add/);
    expect(await reason("SELECT { }")).toMatch(/^SELECT does not say what to give/);
    expect(await reason("SELECT ?n { ?f doc:name ?n ?f doc:path ?p }")).not.toContain("[");
  } finally {
    await mill.close();
  }
});
