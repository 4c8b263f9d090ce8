import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { Pdfium } from "../../../src/steps/text/pdfium.js";
import text from "../../../src/steps/text/step.js";
import { describeWith } from "../../support/needs.js";
import { pdf, PICTURE } from "../documents.js";
import { fileOf, read, runStep, textOf } from "../reading.js";

const at = (x: number, y: number, words: string, size = 8) =>
  `BT /F ${size} Tf ${x} ${y} Td (${words}) Tj ET`;

/** Drawn row by row, so that the order in the file is no help. */
const rows = (xs: number[], ...columns: string[][]) =>
  columns[0]
    .flatMap((_, row) =>
      columns.flatMap((lines, n) => (lines[row] ? at(xs[n], 150 - 10 * row, lines[row]) : [])),
    )
    .join("\n");

const FERRY = ["The ferry left the pier", "at dawn and carried salt", "to the outer islands."];
const LAMP = ["Repairs to the lamp began", "in spring when the masons", "came over from the town."];
const DUES = ["Harbour dues went up twice", "in one year and the crews", "wrote to the council."];
const prose = (...columns: string[][]) => columns.map((lines) => lines.join(" ")).join("\n\n");
const SPREAD = [FERRY.with(1, "at dawn for"), LAMP.with(1, "in May and men")];
const TWO = rows([20, 200], FERRY, LAMP);

test.each([
  ["three short columns", rows([20, 150, 280], FERRY, LAMP, DUES), prose(FERRY, LAMP, DUES)],
  [
    "a last column of one line",
    rows([20, 200], FERRY, ["It came back at noon."]),
    prose(FERRY, ["It came back at noon."]),
  ],
  [
    "columns whose words are spread to fill the lines",
    rows([20, 200], ...SPREAD).replace(
      /\((at.*|in.*)\) Tj/g,
      (_, line) => `[(${line.replaceAll(" ", ") -1100 (")})] TJ`,
    ),
    prose(...SPREAD),
  ],
  [
    "columns in capitals",
    rows([20, 200], ...[FERRY, LAMP].map((lines) => lines.map((line) => line.toUpperCase()))),
    prose(FERRY, LAMP).toUpperCase(),
  ],
  ["columns with a narrow gutter", rows([20, 114], FERRY, LAMP), prose(FERRY, LAMP)],
  ["columns upside down", `-1 0 0 -1 400 200 cm ${TWO}`, prose(FERRY, LAMP)],
  ["columns on their side", `0 .5 -.5 0 200 0 cm ${TWO}`, prose(FERRY, LAMP)],
])("%s are read one after the other", async (_, content, expected) => {
  for (const angle of [0, 90, 180, 270])
    expect(await textOf("a.pdf", pdf([content], { page: `/Rotate ${angle}` }))).toBe(expected);
});

test("a ruled table is read across, though its cells could pass for prose", async () => {
  const grid = [158, 148, 138, 128].map((y) => `15 ${y} m 380 ${y} l`).join(" ");
  expect(await textOf("a.pdf", pdf([`${grid} S ${TWO}`]))).toMatch(/left the pier\W+Repairs/);
});

test("in a long PDF, one misread page of the sample gets all checked, and so does check_every_page", async () => {
  const full = rows([20], Array(12).fill("an ordinary line of a long book that has nothing odd about it"));
  const odd = `${TWO} 1 0 0 1 0 -60 cm ${rows([20], Array(6).fill("and then a paragraph that runs across the whole of the page, under both columns"))}`;
  const lastOf = async (first: string, params = {}) =>
    (await read("a.pdf", pdf([first, ...Array(100).fill(full), odd]), params)).parts.at(-1).text;
  expect(await lastOf(odd)).toContain(prose(FERRY, LAMP));
  expect(await lastOf(full, { check_every_page: true })).toContain(prose(FERRY, LAMP));
});

test.each([
  ["regular main-", "tenance of it", "regular maintenance of it"],
  ["a well-", "known pier", "a well-known pier"],
  ["the Anglo-", "Saxon pier", "the Anglo-Saxon pier"],
  ["both pre-", "and post-war", "both pre- and post-war"],
  ["part AB-", "204 of it", "part AB-204 of it"],
  ["www.a.org/my-", "page today", "www.a.org/my-page today"],
  ["die Hafen-", "meisterei dort", "die Hafenmeisterei dort"],
  ["to re-enter and re-", "enter again", "to re-enter and re-enter again"],
])("%s at a line's end is joined as it is spelt", async (one, two, expected) => {
  const lead = "The crew wrote to the council about ";
  expect(await textOf("a.pdf", pdf([rows([20], [lead + one, two])]))).toContain(expected);
});

test.each([
  [3, "10^6"],
  [5, "10^6"],
  [-5, "10_6"],
])("a figure that is raised by %d points is neither lost nor run on", async (rise, expected) => {
  const line = `BT /F 10 Tf 20 100 Td (We counted 10) Tj /F 8 Tf ${rise} Ts (6) Tj /F 10 Tf 0 Ts ( cells in all) Tj ET`;
  expect(await textOf("a.pdf", pdf([line]))).toBe(`We counted ${expected} cells in all`);
});

test("a word that runs over two pages goes to the first", async () => {
  const { parts } = await read(
    "a.pdf",
    pdf([at(20, 100, "It needs regular main-"), at(20, 100, "tenance each year.")]),
  );
  expect(parts.map(({ text }) => text)).toEqual([
    expect.stringMatching(/regular maintenance$/),
    "each year.",
  ]);
});

// ReportLab wrote it. Its labels stand above, before and after their fields, and one is only a tooltip.
test("a form's answers stand with their questions", async () => {
  const lines = (await textOf("a.pdf", readFileSync(new URL("fixtures/form.pdf", import.meta.url)))).split(
    "\n\n",
  );
  expect(lines).toEqual([
    "Surname: Okafor Town: Leeds",
    "Crop: Rye Empty: Phone: 123",
    "Own tools? [x] Yes [ ] No",
    "[x] I agree to the rules",
    "Notes: Line one line two",
  ]);
});

const STAMP =
  "Case 24-01234, document 17, filed on 4 March. Digitised by the County Record Office, and not to be copied or sold.";

async function scanned(content: string) {
  const lines = [...FERRY, ...LAMP].map((words, n) => at(30, 160 - 22 * n, `${words} ${DUES[n % 3]}`, 13));
  const pdfium = await Pdfium.open(pdf([lines.join("\n")]));
  const { width, height, data } = await pdfium.render(0, 144);
  pdfium.close();
  return pdf([content], { picture: { width, height, data: Buffer.from(data) } });
}

test.each([
  ["under a long stamp", `${PICTURE} ${at(10, 190, STAMP, 6)}`, true],
  ["with a stamp across its middle", `${PICTURE} ${at(10, 106, STAMP, 6)}`, true],
  ["with a layer of text", `${PICTURE} 3 Tr ${TWO}`, false],
  [
    "as small as a logo, beside a few words",
    `q 40 0 0 20 0 0 cm /I Do Q ${at(150, 100, "Annual report")}`,
    false,
  ],
])("a picture of writing %s is a scan only if it is unread", async (_, content, needsOcr) => {
  const { value, unread = [] } = await runStep(text, fileOf("a.pdf", await scanned(content)));
  expect(value.needsOcr ?? false).toBe(needsOcr);
  expect(unread).toMatchObject(needsOcr ? [{ part: "page 1", code: "needs_ocr" }] : []);
});

test("a plain background under typed text is no scan", async () => {
  expect((await read("a.pdf", pdf([`${PICTURE} ${TWO}`]))).needsOcr).toBeUndefined();
});

describeWith(["tesseract"], "with OCR", () => {
  test("a stamped scan gives its stamp once, and its writing", { timeout: 60_000 }, async () => {
    const seen = await textOf("a.pdf", await scanned(`${PICTURE} ${at(10, 190, STAMP, 6)}`), { ocr: true });
    expect(seen).toContain("Repairs to the lamp");
    expect(seen.match(/County Record/g)).toHaveLength(1);
  });
});
