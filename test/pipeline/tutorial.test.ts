// Runs the code of docs/writing-a-step.md and docs/pipelines.md, as a reader would.
import { spawnSync } from "node:child_process";
import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, it } from "vitest";
import { parse } from "yaml";
import { pipeline, step } from "../../src/pipeline/builder.js";
import { scratch, writeFiles } from "../support/scratch.js";
import { compile } from "./harness.js";

const root = fileURLToPath(new URL("../..", import.meta.url));

/** A page's code blocks. One that follows "`name`:" is that file. */
function blocksOf(page: string) {
  const text = readFileSync(join(root, "docs", page), "utf8");
  const blocks = [...text.matchAll(/(?:`([\w./-]+)`:\n\n)?^```(\w+)\n(.*?)^```/gms)];
  return {
    files: Object.fromEntries(blocks.filter(([, name]) => name).map(([, name, , code]) => [name, code])),
    first: (language: string) => blocks.find((block) => block[2] === language)![3],
  };
}

const { files, first } = blocksOf("writing-a-step.md");

function shell(cwd: string, script: string) {
  const env = { ...process.env, NODE: process.execPath, MAIN: join(root, "dist/cli/main.js") };
  return spawnSync("sh", ["-ec", `quadmill() { "$NODE" "$MAIN" "$@"; }\n${script}`], {
    cwd,
    env,
    encoding: "utf8",
  });
}

it("the tutorial goes from an empty folder to an answer in under 30 lines", () => {
  const typed = files["notes/monday.md"] + files["tickets.js"] + files["quadmill.yaml"] + first("sh");
  expect(typed.trimEnd().split("\n").length).toBeLessThan(30);
  const folder = scratch(files);
  const { status, stdout, stderr } = shell(folder, first("sh"));
  expect(status, stderr).toBe(0);
  expect(stdout.replaceAll("\r\n", "\n")).toContain(first("csv"));

  writeFiles(folder, {
    "tickets.js": files["tickets.js"].replace("/ticket/", "/issue/"),
    "quadmill.yaml": `${files["quadmill.yaml"]}    guards: [{ type: ./few-tickets.js, after: tickets, on_violation: warn }]\n`,
  });
  const manifest = JSON.parse(shell(folder, "quadmill ingest notes --pipeline tickets --json").stdout);
  expect(manifest).toMatchObject({
    steps: { text: { executed: 0 }, tickets: { executed: 1 } },
    counts: { quads_added: 2, quads_removed: 2 },
    warnings: [{ message: expect.stringContaining("2 tickets in one note") }],
  });
});

it("the tutorial's own test passes", () => {
  const folder = scratch(files);
  mkdirSync(join(folder, "node_modules"));
  symlinkSync(root, join(folder, "node_modules/quadmill"));
  const { status, stderr } = shell(folder, '"$NODE" tickets.test.mjs');
  expect(status, stderr).toBe(0);
});

it("the reference's pipeline is the same in YAML and in code", async () => {
  const { first } = blocksOf("pipelines.md");
  const code = `${first("js").replace(/^import .*/, "")} return reports;`;
  const folder = scratch({
    "steps/invoice.js": "module.exports = () => {};",
    "invoice-shapes.ttl": "[] <http://www.w3.org/ns/shacl#targetClass> <urn:Invoice> .",
  });
  const built = await compile(new Function("pipeline", "step", code)(pipeline, step), folder);
  expect((await compile(parse(first("yaml")).pipelines.reports, folder)).configId).toBe(built.configId);
});
