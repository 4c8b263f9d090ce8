import { Parser } from "n3";
import { Store } from "oxigraph";
import { expect, test } from "vitest";
import { quadmill } from "../support/cli.js";
import { collect, fact, oneStep, project } from "../support/project.js";
import { scratch } from "../support/scratch.js";

const TEXTS = [
  '" } ; DROP ALL #',
  "back\\slash \\u0022",
  "line\nbreak\r\ttab",
  "\u001b[2Jescape\u0007",
  "<a> 'b' {c} %41",
  "\u202etxt.exe 😀",
];

test("any key and any content comes back from a query and an export as it went in", async () => {
  const said = (text) => `${text}\0\ud800`;
  const pipelines = {
    p: oneStep(async ({ file }) => ({ quads: [fact(file.iri, "urn:label", said(await file.bytes()))] })),
  };
  const files = Object.fromEntries(TEXTS.map((text) => [`in/${text}`, text]));
  const { ingest, select, labels, mill, verify, remove, write } = await project(files, {
    pipelines,
    sources: [{ output_path: "out", on_removed: "retract" }],
  });
  expect((await ingest()).counts).toMatchObject({ ingested: TEXTS.length, failed: 0 });
  expect(await select("SELECT ?key { [] qm:key ?key }")).toEqual(TEXTS.toSorted());
  expect(await labels()).toEqual(TEXTS.map((text) => said(text).toWellFormed()).sort());

  const lines = await collect(mill.export());
  const strict = new Store();
  strict.load(lines.join("\n"), { format: "application/n-quads" });
  expect([
    strict.size,
    new Parser({ format: "N-Quads" }).parse(lines.join("\n")).length,
    await verify(),
  ]).toEqual([lines.length, lines.length, []]);
  remove("in");
  write({ "in/.keep": "" });
  await ingest();
  expect(await collect(mill.export())).toEqual([]);
});

test("no command passes a control character in a key or a title on to the reader", async () => {
  const cwd = scratch({
    "in/\u001b[2Jbad.pdf": "%PDF-1.7 and no more",
    "in/\u001b[2Jgood.html": "<title>\u001b[31mred</title><p>text",
  });
  for (const args of [
    ["ingest", "in", "--dry-run"],
    ["ingest", "in"],
    ["status"],
    ["diff"],
    ["query", "SELECT ?o { ?s ?p ?o }"],
  ]) {
    const { stdout, stderr } = await quadmill(args, { cwd });
    expect(stdout + stderr).toContain("\\u001b[2J");
    expect(stdout + stderr).not.toContain("\u001b");
  }
});
