import { rmSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { DataFactory } from "n3";
import { expect, test } from "vitest";
import { pipeline, PREFIXES, step } from "../../src/index.js";
import { quadmill } from "../support/cli.js";
import { fact, project } from "../support/project.js";
import { scratch } from "../support/scratch.js";
import { sections, textProject } from "./mill.js";

const { namedNode, quad } = DataFactory;

/** A chunker of the user's own, run in this process: a chunk a line, with all the types given first. */
async function lines({ file }) {
  const texts = (await file.bytes()).toString().split("\n").filter(Boolean);
  const iri = (index) => `${file.iri}#line/${index}`;
  const typed = (index) =>
    quad(namedNode(iri(index)), namedNode(`${PREFIXES.rdf}type`), namedNode(`${PREFIXES.doc}Chunk`));
  return {
    quads: [
      ...texts.map((_, index) => typed(index)),
      ...texts.map((text, index) => fact(iri(index), `${PREFIXES.doc}content`, text)),
    ],
  };
}
const byLines = (version = "1") => pipeline("p").add(step("lines", lines, { version }));
const lineProject = (files, settings = {}) =>
  textProject(files, {}, { pipelines: { p: byLines() }, ...settings });

test("a hit names its file, chunk and section, and quotes the part that matches", async () => {
  const filler = "Nothing happened on that day. ".repeat(20);
  const { ingest, mill, select } = await textProject({
    "in/sub/log.md": `# Spring\n\n${filler}The gauges were flooded in March. ${filler}\n\n# Summer\n\nDry.`,
    "in/other.txt": "One gauge was sold.",
  });
  await ingest();
  const [hit, ...rest] = await mill.search("flooding of a gauge");
  expect(hit).toMatchObject({ name: "log.md", section: "Spring", score: 1 });
  expect(hit.snippet).toMatch(/^… .*gauges were flooded.* …$/);
  expect(hit.snippet.length).toBeLessThan(250);
  expect(
    await select(`SELECT ?file ?text { <${hit.chunk}> doc:isChunkOf ?file ; doc:content ?text }`),
  ).toEqual([`${hit.file} ${hit.text}`]);
  expect(rest.map(({ name }) => name)).toEqual(["other.txt"]);
  expect(await mill.search("gauge", { limit: 1 })).toHaveLength(1);
  await expect(mill.search("gauge", { limit: 0 })).rejects.toThrow("from 1 to 1000");
});

test("any text is a valid search, in any script", async () => {
  const { ingest, names, mill } = await lineProject({
    "in/en": 'Acme™ said "NEAR or NOT" of the ﬁrst co\u00adoperative',
    "in/fr": "Un cafe\u0301 très cher",
    "in/ja": "東京都の天気は晴れです",
    "in/zh": "我们在北京养了一只猫",
    "in/ko": "서울에서 만났다",
    "in/th": "ฉันรักประเทศไทย",
    "in/hi": "भारत की राजधानी",
    "in/ar": "كِتَاب جديد",
    "in/ru": "Привет, Москва",
  });
  await ingest();
  const found = {
    acme: "en",
    first: "en",
    cooperative: "en",
    'NEAR("': "en",
    NOT: "en",
    "words:acme*": "en",
    the: "en",
    CAFÉ: "fr",
    tres: "fr",
    天気: "ja",
    北京: "zh",
    猫: "zh",
    养: "zh",
    서울: "ko",
    ประเทศ: "th",
    राजधानी: "hi",
    كتاب: "ar",
    москва: "ru",
  };
  for (const [text, name] of Object.entries(found)) expect(await names(text), text).toEqual([name]);
  for (const text of ["", " ", '"', "*", "\0", "\ud800", "\u0301", "-^+():{}", "🙂", "रात"])
    expect(await names(text), text).toEqual([]);
  expect(await names(`acme ${Array.from({ length: 50_000 }, (_, n) => `w${n}`).join(" ")}`)).toEqual(["en"]);
  const searchable = async (text) => Array.isArray(await mill.search(text));
  await fc.assert(fc.asyncProperty(fc.oneof(fc.string(), fc.string({ unit: "binary" })), searchable), {
    seed: 7,
    numRuns: 300,
  });
});

test("after any history, a search gives what it gives after one clean run, scores included", async () => {
  const path = fc.constantFrom("one/a", "one/b", "two/a", "two/c");
  const content = fc.constantFrom("acme", "acme globex\ninitech", "globex globex 東京\nacme", "");
  const edit = fc.oneof(
    fc.record({ path, content }),
    fc.record({ remove: path }),
    fc.record({ run: fc.constantFrom("one", "two"), again: fc.boolean() }),
  );
  const sources = ["one", "two"].map((name) => ({ name, input_path: name, graph_name: `urn:graph:${name}` }));
  const answers = async ({ mill }) => {
    for (const { name } of sources) await mill.ingest({ source: name });
    return Promise.all(
      [undefined, "urn:graph:one", "urn:graph:two"].map((graph) =>
        mill.search("acme globex initech 東京", { graph }),
      ),
    );
  };
  const property = fc.asyncProperty(fc.array(edit, { minLength: 12, maxLength: 20 }), async (edits) => {
    const lived = await lineProject({ "one/.keep": "", "two/.keep": "" }, { sources });
    for (const { path, content, remove, run, again } of edits) {
      if (run) await lived.ingest({ source: run, rerun: again ? ["lines"] : [] });
      else if (path) lived.write({ [path]: content });
      else rmSync(join(lived.dir, remove), { force: true });
    }
    expect(await answers(lived)).toEqual(await answers(await lived.reopen({ dataDir: "clean" })));
    expect(await lived.verify()).toEqual([]);
  });
  await fc.assert(property, { seed: 7, numRuns: 8 });
});

test("a search of one graph sees only its chunks, under the names that they have there", async () => {
  const sources = ["one", "two"].map((name) => ({
    name,
    input_path: name,
    pipeline: name,
    graph_name: `urn:graph:${name}`,
  }));
  const pipelines = { one: byLines("1"), two: byLines("2") };
  const { ingest, names, mill } = await lineProject(
    { "one/a": "acme", "two/b": "acme", "two/c": "acme corp" },
    { sources, pipelines },
  );
  for (const { name } of sources) await ingest({ source: name });
  expect(await names("acme")).toEqual(["a", "c"]);
  expect(await names("acme", { graph: "urn:graph:one" })).toEqual(["a"]);
  expect(await names("acme", { graph: "urn:graph:two" })).toEqual(["b", "c"]);
  await mill.forget({ source: "two" });
  expect(await names("acme")).toEqual(["a"]);
});

test("chunks that a guard blocks are not found", async () => {
  const guarded = byLines().guard(
    async ({ file }) => ((await file.bytes()).includes("secret") ? ["no"] : []),
    { version: "1" },
  );
  const { ingest, names } = await lineProject(
    { "in/a": "acme secret", "in/b": "acme" },
    { pipelines: { p: guarded } },
  );
  await ingest();
  expect(await names("acme secret")).toEqual(["b"]);
});

test("a chunk whose quads lie in several parts of a large result is found, and leaves", async () => {
  const { ingest, names, remove, count, sql } = await lineProject({
    "in/big": `${"hay ".repeat(300_000)}\nneedle`,
  });
  await ingest();
  expect(sql("SELECT max(last_part - first_part) FROM chunks")).toBeGreaterThan(0);
  expect(await names("needle")).toEqual(["big"]);
  remove("in/big");
  await ingest();
  expect([count("chunks"), count("chunk_words_data WHERE instr(block, CAST('needl' AS BLOB))")]).toEqual([
    0, 0,
  ]);
});

test.for([
  ["a chunk is missing", "DELETE FROM chunks WHERE id = 1"],
  [
    "a chunk is left over",
    "INSERT INTO chunks SELECT NULL, 99, sha256, name, hash, first_part, last_part FROM chunks",
  ],
  ["words are missing", "INSERT INTO chunk_words (chunk_words) VALUES ('delete-all')"],
  ["words are left over", "INSERT INTO chunk_words (rowid, words) VALUES (99, 'stray')"],
])("verify notices an index in which %s, and mends it", async ([, damage]) => {
  const { ingest, verify, sql, names } = await lineProject({ "in/a": "acme\nglobex" });
  await ingest();
  sql(damage);
  expect(await verify()).toMatchObject([{ code: "index_differs", repaired: false }]);
  expect(await verify({ repair: true })).toMatchObject([{ code: "index_differs", repaired: true }]);
  expect(await verify()).toEqual([]);
  expect(await names("acme globex")).toEqual(["a", "a"]);
});

test("verify does not take another handle's writing for damage", async () => {
  const first = await lineProject({ "in/a": "acme" });
  await first.ingest();
  await first.names("acme");
  first.write({ "in/a": "globex" });
  await (await first.reopen()).ingest();
  expect(await first.verify()).toEqual([]);
});

test("a file's text is its chunks in order", async () => {
  const text = sections(...Array.from({ length: 12 }, (_, n) => `Part ${n}.`));
  const { ingest, mill, dir } = await textProject({ "in/a.md": text, "in/empty.txt": "" });
  await ingest();
  const [{ file }] = await mill.search("part");
  expect(await mill.text(file)).toBe(text);
  expect(await mill.text(join(dir, "in/empty.txt"))).toBe("");
  await expect(mill.text("urn:sha256:00000000")).rejects.toMatchObject({ code: "unknown_file" });
});

test("a search before any ingestion finds nothing", async () => {
  expect(await (await project()).mill.search("acme")).toEqual([]);
});

test("the command prints file, page and snippet, or a JSON line a hit", async () => {
  const run = (...args) => quadmill([...args], { cwd });
  const cwd = scratch();
  await run("ingest", join(import.meta.dirname, "../../examples/reports"));
  const [plain, json, dashed, slip] = await Promise.all([
    run("search", "Curlew", "revenue", "--limit", "1"),
    run("search", "Fjordlys", "--json", "--limit", "2"),
    run("search", "-40 zzz"),
    run("search", "revenue", "--limti", "1"),
  ]);
  expect(plain.stdout).toMatch(/^1\. annual-report-2024\.pdf, page 1, Results \(1\.00\)\n {3}.*Curlew.*\n$/);
  const hits = json.stdout
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(hits).toHaveLength(2);
  expect(Object.keys(hits[0]).slice(0, 6)).toEqual(["name", "file", "chunk", "score", "text", "snippet"]);
  expect(dashed).toMatchObject({ code: 0, stdout: "", stderr: "No passage matches.\n" });
  expect(slip).toMatchObject({ code: 2, stderr: expect.stringContaining("--limti") });
});

test("a file's text has what chunks overlap once, and what the file repeats as often as it does", async () => {
  const text = Array.from({ length: 40 }, (_, n) => `😀 again again ${n >> 3}.`).join(" ");
  const { ingest, mill, dir } = await textProject(
    { "in/a.txt": text },
    { chunk: { params: { max_chars: 60, overlap: 25 } } },
  );
  await ingest();
  expect((await mill.text(join(dir, "in/a.txt"))).replaceAll("\n\n", " ")).toBe(text);
});
