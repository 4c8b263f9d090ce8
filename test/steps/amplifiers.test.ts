// Small files that would grow without measure.
import { gzipSync } from "node:zlib";
import { unzipSync } from "fflate";
import { describe, expect, it } from "vitest";
import rdf from "../../src/steps/rdf/step.js";
import table from "../../src/steps/table/step.js";
import { eml, ole, xlsx, zip } from "./documents.js";
import { chunksOf, read, textOf } from "./reading.js";
import { failure, statementsOf, triplesOf } from "./structured.js";

const LONG = "n".repeat(30_000);
const times = (count: number, line: (n: number) => string) =>
  Array.from({ length: count }, (_, n) => line(n)).join("");

it("a long attachment name loses its middle, however deep the attachment is", async () => {
  const inner = eml("Inner", [[`${LONG}.md`, "text/markdown", "# One\n\na\n\n# Two\n\nb"]]);
  const value = await read("a.eml", eml("Outer", [[`first${LONG}.eml`, "message/rfc822", inner]]));
  const chunks = await chunksOf(value);
  expect(chunks.at(-1).section).toBe(`first${"n".repeat(122)}…${"n".repeat(124)}.md: Two`);
});

it.each([
  ["a prefix", rdf, "a.ttl", `@prefix : <urn:${LONG}> .\n${times(3000, (n) => `:a :b ${n} .\n`)}`],
  [
    "a base IRI",
    rdf,
    "a.ttl.gz",
    gzipSync(`@base <http://a/${LONG}/> .\n${times(3000, (n) => `<a> <b> ${n} .\n`)}`),
  ],
  [
    "a vocabulary",
    rdf,
    "a.jsonld",
    `{"@context":{"@vocab":"urn:${LONG}"},"p":[${times(3000, (n) => `${n},`)}0]}`,
  ],
  ["a literal", rdf, "a.nt.gz", gzipSync(times(300, (n) => `<urn:${n}> <urn:p> "${LONG}" .\n`))],
  ["a header", table, "a.csv", `id,${LONG}\n${times(3000, (n) => `${n},x\n`)}`],
])("%s that is long and repeated fails its file", async (_, step, name, content) => {
  await expect(statementsOf(step, name, content)).rejects.toMatchObject(failure("output_limit"));
});

it("one long literal, or a table of one-letter answers to long questions, is no fault", async () => {
  expect(await statementsOf(rdf, "a.nt", `<urn:s> <urn:p> "${LONG.repeat(100)}" .`)).toHaveLength(1);
  const header = times(40, (n) => `${n} ${"Is it so? ".repeat(20)},`);
  expect(
    await statementsOf(table, "a.csv", `${header}\n${`${"y,".repeat(40)}\n`.repeat(1500)}`),
  ).toHaveLength(60_000);
});

describe.each([
  ["a.nt.gz", '<urn:s> <urn:p> "', '" .\n'],
  ["a.ttl.gz", "<urn:s> <urn:p> <urn:", "> .\n"],
  [
    "a.rdf.gz",
    '<RDF xmlns="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><Description><value>',
    "</value></Description></RDF>",
  ],
])("a term in %s", (name, start, end) => {
  const params = { max_term_size: "100KB" };
  const tooLong = failure("over_limit", /max_term_size/);

  it("may be as long as max_term_size", async () => {
    const of = (chars) => statementsOf(rdf, name, gzipSync(start + "x".repeat(chars) + end), params);
    expect(await of(99_000)).toHaveLength(1);
    await expect(of(101_000)).rejects.toMatchObject(tooLong);
  });

  it("is refused before its end is read", async () => {
    const cutOff = gzipSync(start + "x".repeat(5e6)).subarray(0, -20);
    await expect(statementsOf(rdf, name, cutOff, params)).rejects.toMatchObject(tooLong);
  });
});

describe("a sheet with a stray far cell", () => {
  const TEXT = "| name | age |  |\n| --- | --- | --- |\n| Zoë | 3 |\n|  |  | stray |";
  const cellsOf = (text: string) =>
    text
      .slice(text.indexOf("|"))
      .split("\n")
      .map((row) => row.replace(/[| ]+$/, "").split(/ ?\| ?/));
  const cell = (at: string, text: string) =>
    `<c${at && ` r="${at}"`} t="inlineStr"><is><t>${text}</t></is></c>`;

  function workbook(rows: string, merges = "") {
    const parts = unzipSync(
      xlsx([
        ["name", "age"],
        ["Zoë", "3"],
      ]),
    );
    const sheet = Buffer.from(parts["xl/worksheets/sheet1.xml"]).toString();
    return zip({ ...parts, "xl/worksheets/sheet1.xml": sheet.replace("</sheetData>", `${rows}$&${merges}`) });
  }

  it.each(["XFD", "Z"])("is read from XLSX: column %s", async (column) => {
    const bytes = workbook(
      `<row r="9"><c r="M9" s="0"/></row><row r="1048576">${cell(`${column}1048576`, "stray")}</row>`,
      '<mergeCells><mergeCell ref="B2:B900000"/><mergeCell ref="D5:E6"/></mergeCells>',
    );
    expect(cellsOf(await textOf("a.xlsx", bytes))).toEqual(cellsOf(TEXT));
    expect(await triplesOf(table, "a.xlsx", bytes)).toEqual([
      '_:0 <#age> "3"',
      '_:0 <#name> "Zoë"',
      `_:1 <#_col.${column === "Z" ? 26 : 16_384}> "stray"`,
    ]);
  });

  it("keeps the place of cells that state none", async () => {
    const bytes = workbook(
      `<row r="900000"><c/>${cell("", "4")}</row><row>${cell("XFC900001", "a")}${cell("", "b")}</row>`,
    );
    expect(cellsOf(await textOf("a.xlsx", bytes)).slice(3)).toEqual([
      ["", "", "4"],
      ["", "", "", "a", "b"],
    ]);
  });

  it("is read from ODS", async () => {
    const ODF = "urn:oasis:names:tc:opendocument:xmlns";
    const value = (text) =>
      `<table:table-cell office:value-type="string"><text:p>${text}</text:p></table:table-cell>`;
    const gap = '<table:table-cell table:number-columns-repeated="16383"/>';
    const row = (cells, repeats = 1) =>
      `<table:table-row table:number-rows-repeated="${repeats}">${cells}</table:table-row>`;
    const rows =
      row(value("name") + value("age")) +
      row(value("Zoë") + value("3")) +
      row(gap, 1_048_573) +
      row(gap + value("stray"));
    const bytes = zip({
      mimetype: "application/vnd.oasis.opendocument.spreadsheet",
      "content.xml": `<office:document-content xmlns:office="${ODF}:office:1.0" xmlns:table="${ODF}:table:1.0" xmlns:text="${ODF}:text:1.0"><office:body><office:spreadsheet><table:table table:name="S">${rows}</table:table></office:spreadsheet></office:body></office:document-content>`,
    });
    expect(cellsOf(await textOf("a.ods", bytes))).toEqual(cellsOf(TEXT));
  });

  it("is read from XLS", async () => {
    const words = (...numbers: number[]) => Buffer.from(Uint16Array.from(numbers).buffer);
    const record = (type: number, ...data: Buffer[]) =>
      Buffer.concat([words(type, Buffer.concat(data).length), ...data]);
    const start = (kind: number) => record(0x809, words(0x600, kind, 0, 0, 0, 0, 0, 0));
    const label = (row, column, text) =>
      record(0x204, words(row, column, 0, text.length), Buffer.from(`\0${text}`, "latin1"));
    const globals = (sheetAt: number) =>
      Buffer.concat([start(5), record(0x85, words(sheetAt, 0, 0), Buffer.from("\x01\0S")), record(10)]);
    const cells = [
      label(0, 0, "name"),
      label(0, 1, "age"),
      label(1, 0, "Zoë"),
      label(1, 1, "3"),
      label(65_535, 16_383, "stray"),
    ];
    const Workbook = Buffer.concat([globals(globals(0).length), start(16), ...cells, record(10)]);
    expect(cellsOf(await textOf("a.xls", ole({ Workbook })))).toEqual(cellsOf(TEXT));
  });

  it("is refused if its values are scattered over too many rows and columns", async () => {
    const wide = `<row>${times(16_000, () => cell("", "x"))}</row>`;
    const bytes = workbook(wide + times(2000, () => `<row>${cell("", "x")}</row>`));
    await expect(read("a.xlsx", bytes)).rejects.toMatchObject(failure("over_limit", /scattered/));
  });
});
