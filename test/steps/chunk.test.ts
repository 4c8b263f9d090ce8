import fc from "fast-check";
import { expect, test } from "vitest";
import chunk from "../../src/steps/chunk/step.js";
import { chunksOf, fileOf, runStep } from "./reading.js";

const textValue = (...parts) => ({ parts, metadata: {} });
const pieces = async (text: string, params = {}) =>
  (await chunksOf(textValue({ text }), params)).map(({ text }) => text);
const places = async (...parts) =>
  (await chunksOf(textValue(...parts))).map(({ page, section }) => [page, section]);

const word = fc.stringMatching(/^[a-z]{2,9}$/);
const sentence = fc
  .array(word, { minLength: 5, maxLength: 20, size: "max" })
  .map((words) => `The ${words.join(" ")}.`);
const paragraphs = (count: number) =>
  fc
    .sample(fc.array(sentence, { minLength: 1, maxLength: 6 }), { seed: 1, numRuns: count })
    .map((each) => each.join(" "));

test("a chunk is stated with its file, index, content, page and section", async () => {
  const file = fileOf("a", "a");
  const { value, quads } = await runStep(chunk, file, {
    any: textValue({ text: "# Results\n\nGood.", page: 2 }),
  });
  expect(value.chunks[0].iri).toMatch(new RegExp(`^${file.iri}#chunk/[0-9a-f]{32}$`));
  expect(quads.every((quad) => quad.subject.value === value.chunks[0].iri)).toBe(true);
  expect(
    Object.fromEntries(quads.map((quad) => [quad.predicate.value.split(/[#/]/).at(-1), quad.object.value])),
  ).toEqual({
    type: "http://ontology.naas.ai/abi/document/Chunk",
    isChunkOf: file.iri,
    chunk_index: "0",
    content: "# Results\n\nGood.",
    page: "2",
    section: "Results",
  });
});

test("a section runs on over a page break, and a chunk does not", async () => {
  expect(
    await places({ text: "Intro\n\n# A\n\n## B\n\nb", page: 1 }, { text: "more\n\nC\n===\nc", page: 2 }),
  ).toEqual([
    [1, undefined],
    [1, "B"],
    [2, "B"],
    [2, "C"],
  ]);
});

test("a # in code or in plain text is no heading", async () => {
  expect(await places({ text: "```sh\n# comment\n```\nafter" }, { text: "# 1 seller", plain: true })).toEqual(
    [
      [undefined, undefined],
      [undefined, undefined],
    ],
  );
});

test("repeated text gives distinct chunks", async () => {
  const chunks = await chunksOf(textValue({ text: "same" }, { text: "same" }));
  expect(new Set(chunks.map(({ iri }) => iri)).size).toBe(2);
});

test("cuts fall between sentences, and between the rows of a table", async () => {
  for (const piece of await pieces(paragraphs(50).join(" "), { max_chars: 500 }))
    expect(piece).toMatch(/^The .*\.$/);
  const rows = paragraphs(50).map((text) => `| ${text} |`);
  expect((await pieces(rows.join("\n"))).flatMap((piece) => piece.split("\n"))).toEqual(rows);
});

const CHARACTERS = [
  "a",
  "B",
  ".",
  "。",
  "語",
  "𐌲",
  "e\u0301",
  "👨‍👩‍👧",
  "🇳🇴",
  "कि",
  " ",
  "\n",
  "\n\n",
  "# ",
  "```",
  "|",
];
const anyText = fc
  .array(fc.constantFrom(...CHARACTERS), { maxLength: 300, size: "max" })
  .map((each) => each.join(""));
const unspaced = fc
  .array(fc.constantFrom(...CHARACTERS.slice(4, 10)), { maxLength: 200, size: "max" })
  .map((each) => each.join(""));
const segmenter = new Intl.Segmenter("en");
const characters = (text: string) =>
  Array.from(segmenter.segment(text), ({ segment }) => segment).filter((each) => each.trim());

test("any text is kept whole, within the limit, with no character split", async () => {
  await fc.assert(
    fc.asyncProperty(
      fc.oneof(anyText, unspaced),
      fc.integer({ min: 20, max: 90 }),
      async (text, max_chars) => {
        const cut = await pieces(text, { max_chars });
        expect(cut.flatMap(characters)).toEqual(characters(text));
        expect(cut.filter((piece) => piece === "" || piece.length > max_chars)).toEqual([]);
      },
    ),
    { seed: 1, numRuns: 300 },
  );
});

test("overlap counts towards the limit and splits no character", async () => {
  await fc.assert(
    fc.asyncProperty(fc.oneof(anyText, unspaced), fc.integer({ min: 1, max: 20 }), async (text, overlap) => {
      const whole = new Set(characters(text));
      for (const piece of await pieces(text, { max_chars: 40, overlap })) {
        expect(piece.length).toBeLessThanOrEqual(40);
        expect(characters(piece).filter((each) => !whole.has(each))).toEqual([]);
      }
    }),
    { seed: 1, numRuns: 300 },
  );
});

test("with overlap, a chunk begins with the last words of the one before", async () => {
  const words = Array.from({ length: 500 }, (_, n) => `w${n}`);
  const cut = (await pieces(words.join(" "), { max_chars: 200, overlap: 30 })).map((piece) =>
    piece.split(" "),
  );
  expect([...new Set(cut.flat())]).toEqual(words);
  for (const [index, next] of cut.slice(1).entries()) {
    const shared = next.filter((each) => cut[index].includes(each)).join(" ");
    expect(shared.length).toBeGreaterThan(20);
    expect(shared.length).toBeLessThanOrEqual(30);
  }
});

test("a character longer than the limit is cut between code points", async () => {
  const text = `a${"\u{e0100}".repeat(50)}`;
  const cut = await pieces(text, { max_chars: 20 });
  expect(cut.join("")).toBe(text);
  expect(cut.every((piece) => piece.isWellFormed())).toBe(true);
});

test("editing one paragraph of a long section changes few chunks", async () => {
  const original = paragraphs(400);
  const before = new Set(await pieces(original.join("\n\n")));
  const changed = [];
  for (let at = 0; at < 400; at += 4) {
    const edited = original.with(
      at,
      `${original[at]} ${"And here is a sentence that was added later. ".repeat(5).trim()}`,
    );
    changed.push((await pieces(edited.join("\n\n"))).filter((piece) => !before.has(piece)).length);
  }
  expect(before.size).toBeGreaterThan(60);
  expect(changed.reduce((a, b) => a + b) / changed.length).toBeLessThan(2);
  expect(Math.max(...changed)).toBeLessThan(10);
});

test("an overlap of over half the limit is refused", () => {
  expect(chunk.params.safeParse({ max_chars: 100, overlap: 51 }).success).toBe(false);
});

test.each([
  ["| Bin | Crop |", "|---|---|", "| B# | oats |", 0],
  ["Bin | Crop", ":-- | --:", "B# | oats", 30],
])("each chunk that begins inside a table has its header, %s", async (header, rule, row, overlap) => {
  const table = (head: string, mark: string) =>
    [head, rule, ...Array.from({ length: 60 }, (_, n) => row.replace("B#", `${mark}${n}`))].join("\n");
  const other = header.replace("Bin", "Silo");
  const text = ["\n\nStores.", table(header, "B"), table(other, "S"), ...paragraphs(3)].join("\n\n");
  const chunks = await chunksOf(textValue({ text }), { max_chars: 200, overlap });
  const headers = (start: RegExp) => [
    ...new Set(chunks.filter(({ text }) => start.test(text)).map(({ tableHeader }) => tableHeader)),
  ];
  expect(headers(/^[^A-Z]*B\d/)).toEqual([header]);
  expect(headers(/^[^A-Z]*S\d/)).toEqual([other]);
  expect(headers(/^(Stores|The )/)).toEqual([undefined]);
});
