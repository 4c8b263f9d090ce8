import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { program } from "../../src/cli/program.js";
import { entry, quadmill } from "../support/cli.js";
import { scratch, writeFiles } from "../support/scratch.js";

test("--help loads no package but commander", () => {
  const hooks = `export function resolve(name, context, next) {
    if (!/^(node:|file:|\\.|\\/)/.test(name) && name !== "commander") throw new Error("loaded " + name);
    return next(name, context);
  }`;
  const register = 'import { register } from "node:module"; register("./hooks.mjs", import.meta.url);';
  const folder = scratch({ "hooks.mjs": hooks, "register.mjs": register });
  const help = execFileSync(process.execPath, ["--import", join(folder, "register.mjs"), entry(), "--help"]);
  expect(String(help)).toContain("ingest [options] [location]");
});

test("the manual names every command and flag", () => {
  const manual = ["commands", "daemon"].map((page) => readFileSync(`docs/${page}.md`, "utf8")).join();
  const names = program.commands.flatMap((command) => [
    `\`${command.name()}`,
    ...command.options.map(({ long }) => long),
  ]);
  expect(names.filter((name) => !manual.includes(name))).toEqual([]);
});

test.each([
  [["ingets"], /unknown command 'ingets' \(Did you mean ingest\?\)/],
  [["ingest", "--json", "--emit", "turtle"], /cannot be used with/],
  [["daemon", "--port", "http"], /whole number/],
  [["ingest"], /no source is configured/],
  [["ingest", "gs://lake"], /"gs:\/\/" is not supported/],
  [["ingest", ""], /must not be empty/],
  [["ingest", "nowhere"], /nowhere/],
  [["ingest", ".", "--graph-name", "a b"], /not an absolute IRI/],
  [["ingest", ".", "--delete-from-input"], /needs output_path/],
  [["query"], /either a query or --file/],
  [["status", "--config", "no.yaml"], /no\.yaml: .*no such file/],
  [["backup", "copy.db"], /no data folder/],
  [["daemon", "--host", "0.0.0.0", "--port", "0"], /server\.token must be set/],
])("%j is refused in one line, and nothing is written", async (args, expected) => {
  const cwd = scratch();
  const { code, stdout, stderr } = await quadmill(args, { cwd });
  expect(stderr).toMatch(expected);
  expect(stderr).toMatch(/^quadmill: .*\n$/);
  expect([code, stdout, readdirSync(cwd)]).toEqual([2, "", []]);
});

test("--debug adds the stack trace", async () => {
  expect((await quadmill(["--debug", "query"], { cwd: scratch() })).stderr).toMatch(/\n {4}at /);
});

test("init writes a configuration that ingests, and never overwrites one", async () => {
  const cwd = scratch();
  expect((await quadmill(["init"], { cwd })).code).toBe(0);
  writeFiles(cwd, { "documents/a.txt": "Hello." });
  expect((await quadmill(["ingest"], { cwd })).stdout).toMatch(/^documents: succeeded in .*: 1 new/);

  writeFiles(cwd, { "quadmill.yaml": "# mine" });
  expect(await quadmill(["init"], { cwd })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("already there"),
  });
  expect(readFileSync(join(cwd, "quadmill.yaml"), "utf8")).toBe("# mine");
});
