// The packed tarball, with no download: its dependencies, and no dev dependency, are linked from the checkout.
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { describeWith } from "../support/needs.js";
import { ROOT } from "../support/pages.js";
import { scratch } from "../support/scratch.js";

const manifest = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));

const PROGRAM = `
import { open, type Manifest } from "quadmill";
const mill = await open({ sources: [{ name: "notes", input_path: "notes" }] });
const run: Manifest = await mill.ingest();
// @ts-expect-error The types are real ones, not any.
void run.counts.nothing;
console.log(run.status, (await mill.search("harbour"))[0]?.name);
await mill.close();`;

function install() {
  // A copy without scripts: npm 10 runs "prepare" whatever it is told, and would rebuild dist/ under the other tests.
  const copy = scratch({ "package.json": JSON.stringify({ ...manifest, scripts: {} }) });
  for (const name of ["dist", "config", "ontology", "docs", "test", "README.md", "LICENSE", ".gitignore"])
    cpSync(join(ROOT, name), join(copy, name), { recursive: true });
  const tarball = execFileSync("npm", ["pack", "--silent"], { cwd: copy, encoding: "utf8" }).trim();

  const cwd = scratch({ "notes/dues.md": "The harbour dues are late.", "main.mts": PROGRAM });
  const home = join(cwd, "node_modules/quadmill");
  mkdirSync(home, { recursive: true });
  const tar = (...args: string[]) => execFileSync("tar", args, { cwd: copy, encoding: "utf8" });
  tar("-xzf", tarball, "-C", home, "--strip-components=1");
  for (const name of Object.keys(manifest.dependencies)) {
    mkdirSync(dirname(join(home, "node_modules", name)), { recursive: true });
    symlinkSync(join(ROOT, "node_modules", name), join(home, "node_modules", name));
  }
  const files = tar("-tzf", tarball).replaceAll("package/", "").split("\n");
  return { cwd, home, files, command: join(home, manifest.bin.quadmill) };
}

describeWith(["tar"], "the package", () => {
  test("the tarball serves as a command, a daemon with its console, and a typed library", async () => {
    const { cwd, home, files, command } = install();
    const node = (...args: string[]) => spawnSync(process.execPath, args, { cwd, encoding: "utf8" });
    expect(files).toEqual(
      expect.arrayContaining(["ontology/shapes.ttl", "config/quadmill.schema.json", "docs/commands.md"]),
    );
    expect(files.filter((name) => /^test\/|\.test\.|tsbuildinfo/.test(name))).toEqual([]);

    const tsc = join(ROOT, "node_modules/typescript/bin/tsc");
    expect(node(tsc, "--strict", "--module", "nodenext", "main.mts")).toMatchObject({
      stdout: "",
      status: 0,
    });
    expect(node("main.mjs")).toMatchObject({ stdout: "succeeded dues.md\n", stderr: "" });
    expect(node(command, "query", "SELECT ?name { [] doc:name ?name }").stdout).toContain("dues.md");

    const daemon = spawn(process.execPath, [command, "daemon", "--port", "0"], { cwd });
    const ended = once(daemon, "close");
    onTestFinished(() => void daemon.kill("SIGKILL"));
    const { url } = JSON.parse(String((await once(daemon.stderr, "data"))[0]).split("\n")[0]);
    const [, script] = /<script [^>]*src="([^"]+)"/.exec(await (await fetch(url)).text())!;
    expect((await fetch(new URL(script, url))).headers.get("content-type")).toContain("javascript");
    daemon.kill();
    await ended;

    // As after `npm install --ignore-scripts`.
    const sqlite = join(home, "node_modules/better-sqlite3");
    rmSync(sqlite);
    for (const name of ["lib", "package.json"])
      cpSync(join(ROOT, "node_modules/better-sqlite3", name), join(sqlite, name), { recursive: true });
    symlinkSync(join(ROOT, "node_modules"), join(sqlite, "node_modules"));
    for (const args of [["status"], ["daemon", "--port", "0"]]) {
      const { status, stderr } = node(command, ...args);
      expect(stderr).toContain(`npm run install --prefix "${sqlite}"`);
      expect(status).toBe(2);
    }
  });
});
