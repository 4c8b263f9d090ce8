import Papa from "papaparse";
import { TYPES } from "../media-type/names.js";
import { decode } from "./decode.js";
import { MarkdownTable } from "./markdown-table.js";
import type { Reader } from "./reading.js";

/** On a tie the earlier wins. If semicolons split a file evenly, its commas are probably decimal commas. */
const DELIMITERS = ["\t", ";", ",", "|"];

/** The delimiter that gives the most rows of one width. Papa Parse's own guess is misled by a title row. */
function delimiterOf(text: string, fallback: string): string {
  let best = { delimiter: fallback, rows: 0 };
  for (const delimiter of DELIMITERS) {
    const rowsOfWidth = new Map<number, number>();
    const { data } = Papa.parse<string[]>(text.slice(0, 256 * 1024), {
      delimiter,
      newline: "\n",
      preview: 100,
    });
    for (const { length } of data) {
      if (length > 1) rowsOfWidth.set(length, (rowsOfWidth.get(length) ?? 0) + 1);
    }
    const rows = Math.max(0, ...rowsOfWidth.values());
    if (rows > best.rows) best = { delimiter, rows };
  }
  return best.delimiter;
}

/** The file's text, with "\n" for every line end, and its delimiter. */
export function csvText(bytes: Buffer, mediaType: string, encoding?: string) {
  const source = decode(bytes, encoding).replace(/\r\n?/g, "\n");
  // Excel takes a first line of "sep=;" as the delimiter.
  const [hint = "", stated] = /^"?sep=([^"\n])"?\n/i.exec(source) ?? [];
  const text = source.slice(hint.length);
  const delimiter = stated ?? delimiterOf(text, mediaType === TYPES.tsv ? "\t" : ",");
  return { text, delimiter, firstLine: hint ? 2 : 1 };
}

export const readCsv: Reader = (bytes, mediaType, { params }) => {
  const { text, delimiter } = csvText(bytes, mediaType, params.encoding);
  const table = new MarkdownTable();
  let malformed = false;
  Papa.parse<string[]>(text, {
    delimiter,
    newline: "\n",
    step({ data, errors }) {
      malformed ||= errors.length > 0;
      table.add(data);
    },
  });
  // After a stray quote the cells are a guess. The lines as written lose nothing.
  return { parts: [malformed ? { text, plain: true } : { text: table.finish() }], metadata: {} };
};
