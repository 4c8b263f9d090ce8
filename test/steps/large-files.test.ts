// Files that are read in pieces give what they would give whole, wherever the pieces end.
import { gzipSync } from "node:zlib";
import { utils, write } from "@e965/xlsx";
import { toMarkdownBytes } from "@firecrawl/anydoc";
import { strToU8, unzipSync, zipSync } from "fflate";
import iconv from "iconv-lite";
import { expect, test } from "vitest";
import json from "../../src/steps/json/step.js";
import { runStep } from "../../src/steps/run-step.js";
import table from "../../src/steps/table/step.js";
import { tidyConverted } from "../../src/steps/text/converted.js";
import { decodeInPieces } from "../../src/steps/text/decode.js";
import { textInBatches } from "../../src/steps/text/large-workbook.js";
import { linesIn } from "../../src/steps/text/pieces.js";
import { scratch } from "../support/scratch.js";
import { textOf } from "./reading.js";
import { failure, saved, statementsOf } from "./structured.js";
import { row, workbook } from "./workbook.js";

const times = <T>(length: number, make: (n: number) => T) => Array.from({ length }, (_, n) => make(n));
const objectsOf = (statements: string[]) => statements.map((each) => JSON.parse(/ (".*")/.exec(each)[1]));
/** Five thousand of them are too many to keep in memory. */
const long = (n: number) => `Zoë ${n} ${"é".repeat(500)}`;

function withStrings(sheets: Record<string, string>, strings: string[]) {
  const list = strings.map((text) => `<si><t>${text}</t></si>`).join("");
  const parts = { ...unzipSync(workbook(sheets)), "xl/strings.xml": strToU8(`<sst>${list}</sst>`) };
  return Buffer.from(zipSync(parts, { level: 0 }));
}
const shared = (index: number) => `<c t="s"><v>${index}</v></c>`;

test.each(["utf8", "utf16le", "shift_jis"])(
  "no character of %s is cut, even in one long line",
  (encoding) => {
    const text = `a${"日本語の文章です。".repeat(9000)}`;
    const pieces = [...decodeInPieces(iconv.encode(text, encoding, { addBOM: true }), "shift_jis")()];
    expect(pieces.length).toBeGreaterThan(2);
    expect(pieces.join("") === text).toBe(true);
  },
);

test("an encoding is told by letters that come after megabytes of ASCII", () => {
  const end = "Привет, это последняя строка очень длинного файла.\n";
  const bytes = iconv.encode("plain,text\n".repeat(400_000) + end, "cp1251");
  expect([...decodeInPieces(bytes)()].join("").slice(-end.length)).toBe(end);
});

test("a line end that is cut in two is one", () => {
  expect([...linesIn(["a\r", "", "\nb\r", "c", "\n", "\nd"])]).toEqual(["a", "b", "c", "", "d"]);
});

test("JSON Lines keep every record, and the number of a bad line", async () => {
  const params = { context: saved({ "@vocab": "urn:" }) };
  const lines = times(300, (n) => JSON.stringify({ text: long(n) })).join("\r\n");
  const texts = objectsOf(await statementsOf(json, "a.json", lines, params));
  expect(texts.sort()).toEqual(times(300, long).sort());
  await expect(statementsOf(json, "a.jsonl", `${lines}\r\n{`, params)).rejects.toMatchObject(
    failure("syntax_error", "^line 301"),
  );
});

test("a gzipped table that is unpacked to disk keeps every row, and loses its closing fence", async () => {
  const csv = `sep=;\r\nid;text\r\n${times(5000, (n) => `${n};"${long(n)}"\r\n`).join("")}\`\`\`\r\n`;
  const cells = objectsOf(
    await statementsOf(table, "a.csv.gz", gzipSync(csv), { delimiter: ";", max_size: "1GB" }),
  );
  expect(cells).toEqual(times(5000, (n) => [`${n}`, long(n)]).flat());
});

test("a workbook on disk finds its shared strings in any order", async () => {
  const rows = row("text") + times(5000, (n) => row(shared(4999 - n))).join("");
  const folder = scratch({ "a.xlsx": withStrings({ Data: rows }, times(5000, long)) });
  const { quads } = await runStep("table", `${folder}/a.xlsx`);
  expect(quads.map(({ object }) => object.value)).toEqual(times(5000, long).reverse());
});

test("a workbook with bytes after its end is still read", async () => {
  const bytes = Buffer.concat([workbook({ Data: row("name") + row("Ann") }), Buffer.from("\n<html>")]);
  expect(objectsOf(await statementsOf(table, "a.xlsx", bytes))).toEqual(["Ann"]);
});

test("the text of a workbook is the same in batches as whole", async () => {
  const cells = (n: number) => [
    n < 2500 ? null : "late",
    `Zoë ${n % 7}`,
    new Date(Date.UTC(2020, 0, n)),
    null,
    `a|b ${n}`,
    n / 8,
  ];
  const Data = utils.aoa_to_sheet(times(4000, (n) => (n % 100 === 50 ? [] : cells(n))));
  Data["!merges"] = ["B5:C6", "E3900:F3901"].map((range) => utils.decode_range(range));
  const Sheets = { Data, Empty: {}, Notes: utils.aoa_to_sheet([[], [null, "Zoë 2"]]) };
  const bytes = write({ SheetNames: Object.keys(Sheets), Sheets }, { type: "buffer", bookSST: true });
  let batches = 0;
  const convert = (batch: Uint8Array) => (batches++, toMarkdownBytes(batch, "xlsx"));
  const text = await textInBatches(bytes, {}, convert);
  expect(batches).toBeGreaterThan(2);
  expect(text).toContain("| late | Zoë 2 |");
  expect(text).toBe(tidyConverted(await toMarkdownBytes(bytes, "xlsx")));
});

test("a long page and a long CSV file keep every block and row of their text", async () => {
  const page = times(2500, (n) => `<p>${long(n)} &amp;\n10<sup>${n}</sup></p>`).join("");
  expect(await textOf("a.html", page)).toBe(times(2500, (n) => `${long(n)} & 10^${n}`).join("\n\n"));
  const csv = `id,text\n${times(1200, (n) => `${n},"${long(n)}\nmore"`).join("\n")}`;
  expect((await textOf("a.csv", csv)).split("\n").slice(2)).toEqual(
    times(1200, (n) => `| ${n} | ${long(n)} more |`),
  );
  expect(await textOf("a.csv", `${csv}\n1,"open`)).toBe(`${csv}\n1,"open`);
});
