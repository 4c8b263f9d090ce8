// Runs the code of docs/writing-a-step.md and docs/pipelines.md, as a reader would.
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { parse } from "yaml";
import { pipeline, step } from "../../../src/pipeline/define/builder.js";
import { blocksOf, ROOT, shell } from "../../support/pages.js";
import { scratch, writeFiles } from "../../support/scratch.js";
import { compile } from "../harness.js";

const { files, first } = blocksOf("docs/writing-a-step.md");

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
  symlinkSync(ROOT, join(folder, "node_modules/quadmill"));
  const { status, stderr } = shell(folder, '"$NODE" tickets.test.mjs');
  expect(status, stderr).toBe(0);
});

it("the reference's pipeline is the same in YAML and in code", async () => {
  const { first } = blocksOf("docs/pipelines.md");
  const code = `${first("js").replace(/^import .*/, "")} return reports;`;
  const folder = scratch({
    "steps/invoice.js": "module.exports = () => {};",
    "invoice-shapes.ttl": "[] <http://www.w3.org/ns/shacl#targetClass> <urn:Invoice> .",
  });
  const built = await compile(new Function("pipeline", "step", code)(pipeline, step), folder);
  expect((await compile(parse(first("yaml")).pipelines.reports, folder)).configId).toBe(built.configId);
});
