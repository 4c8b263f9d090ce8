import { describe, expect, it } from "vitest";
import { z } from "zod";
import { defineStep, pipeline, step } from "../../src/index.js";
import { fact, project, words } from "../support/project.js";

const BINARY = Buffer.from([0, 1, 2, 3, 0, 255]);
const MARKS = "SELECT ?name ?why { ?file doc:name ?name ; qm:unread ?why }";

const lines = defineStep({
  type: "lines",
  version: "1",
  accepts: ["text/csv"],
  accepts_included: ["text/plain"],
  params: z.object({ most: z.number().default(1), token: z.string().default("s3cret") }),
  settings: ["most"],
  secrets: ["token"],
  run({ file, params, unread }) {
    async function* quads() {
      for (const [index, line] of (await file.bytes()).toString().split("\n").entries()) {
        if (index < params.most) yield fact(file.iri, "urn:line", line);
        else unread({ part: `line ${index + 1}`, code: "over_limit", message: `said ${params.token}.` });
      }
    }
    return { quads: quads() };
  },
});
const withLines = (options = {}) => ({ pipelines: { p: pipeline("p").add(step("lines", lines, options)) } });

describe("what was not read", () => {
  it("a file that no step reads is counted in every run, listed and marked, until it leaves", async () => {
    const p = await project({ "in/a.csv": "x", "in/b.bin": BINARY }, withLines());
    expect(await p.ingest()).toMatchObject({ status: "succeeded", counts: { unread: 1 }, warnings: [] });
    expect((await p.ingest()).counts).toMatchObject({ unchanged: 2, unread: 1 });
    expect([...p.mill.unread()]).toMatchObject([{ source: "in", key: "b.bin", step: null, code: "no_step" }]);
    expect(p.mill.status().sources[0].unread).toBe(1);
    expect(await p.select(MARKS)).toEqual([
      "b.bin no step of the pipeline reads this file, which is application/octet-stream. [no_step]",
    ]);
    expect(await p.verify({ deep: true })).toEqual([]);

    p.remove("in/b.bin");
    expect((await p.ingest()).counts.unread).toBeUndefined();
    expect(await p.select("SELECT * { ?file qm:unread ?why }")).toEqual([]);
  });

  it("a pipeline with no steps leaves nothing out", async () => {
    const p = await project({ "in/b.bin": BINARY }, { sources: [{ pipeline: "none" }] });
    expect((await p.ingest()).counts.unread).toBeUndefined();
  });

  it("a skipped part is a warning without secrets, and is read once a limit allows", async () => {
    const p = await project({ "in/a.csv": "x\ny" }, withLines());
    const { status, warnings } = await p.ingest();
    expect(status).toBe("succeeded");
    expect(warnings).toMatchObject([{ key: "a.csv", code: "over_limit", message: "line 2: said ***." }]);
    expect(await p.select(MARKS)).toEqual(["a.csv line 2: said ***. [over_limit]"]);
    expect((await p.ingest()).steps.lines.executed).toBe(0);
    expect((await p.ingest({ retry_failed: true })).steps.lines.executed).toBe(1);

    const raised = await p.reopen(withLines({ params: { most: 2 } }));
    expect((await raised.ingest()).counts.unread).toBeUndefined();
    expect(await raised.select("SELECT ?line { ?file <urn:line> ?line }")).toEqual(["x", "y"]);
    expect(await raised.select(MARKS)).toEqual([]);
  });

  it("past a hundred, skipped parts are counted", async () => {
    const p = await project({ "in/a.csv": "x\n".repeat(150) }, withLines());
    await p.ingest();
    const listed = [...p.mill.unread()];
    expect(listed).toHaveLength(101);
    expect(listed.at(-1)).toMatchObject({ part: "50 more" });
  });

  it("a step whose include names a file reads it or says why not, though another step reads it", async () => {
    const both = pipeline("p").add(
      step("words", words, { version: "1" }),
      step("lines", lines, { after: [], include: ["*.dat"] }),
    );
    const files = { "in/a.dat": "x", "in/b.dat": BINARY, "in/c.txt": "z" };
    const p = await project(files, { pipelines: { p: both } });
    expect((await p.ingest()).warnings).toMatchObject([
      { key: "b.dat", step: "lines", code: "not_accepted" },
    ]);
    expect(await p.select("SELECT ?line { ?file <urn:line> ?line }")).toEqual(["x"]);
  });

  it("does not delay a deletion", async () => {
    const sources = [{ output_path: "out", delete_from_input: true }];
    const p = await project({ "in/a.csv": "x\ny", "in/b.bin": BINARY }, { sources, ...withLines() });
    expect((await p.ingest()).counts).toMatchObject({ deleted: 2, unread: 2 });
  });
});
