import Papa from "papaparse";
import { TYPES } from "../media-type/names.js";
import type { Bytes } from "../structured/bytes.js";
import { decodeInPieces } from "./decode.js";
import { MarkdownTable } from "./markdown-table.js";
import { headOf, joined, withPlainLineEnds } from "./pieces.js";
import type { Reading } from "./reading.js";
import type { TextValue } from "./value.js";

/** On a tie the earlier wins. If semicolons split a file evenly, its commas are probably decimal commas. */
const DELIMITERS = ["\t", ";", ",", "|"];

const HEAD_CHARS = 256 * 1024;

/** The delimiter that gives the most rows of one width. Papa Parse's own guess is misled by a title row. */
function delimiterOf(text: string, fallback: string): string {
  let best = { delimiter: fallback, rows: 0 };
  for (const delimiter of DELIMITERS) {
    const rowsOfWidth = new Map<number, number>();
    const { data } = Papa.parse<string[]>(text.slice(0, HEAD_CHARS), {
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

/** The file's text, with "\n" for every line end; the start of it; and its delimiter. */
export function csvText(bytes: Bytes, mediaType: string, encoding?: string) {
  const source = decodeInPieces(bytes, encoding);
  const start = headOf(withPlainLineEnds(source()), ({ length }) => length > HEAD_CHARS + 10);
  // Excel takes a first line of "sep=;" as the delimiter.
  const [hint = "", stated] = /^"?sep=([^"\n])"?\n/i.exec(start) ?? [];
  const head = start.slice(hint.length);
  function* pieces(): Iterable<string> {
    let skipped = hint.length;
    for (const piece of withPlainLineEnds(source())) {
      yield piece.slice(skipped);
      skipped = Math.max(0, skipped - piece.length);
    }
  }
  const delimiter = stated ?? delimiterOf(head, mediaType === TYPES.tsv ? "\t" : ",");
  return { pieces, head, delimiter, firstLine: hint ? 2 : 1 };
}

/** Undefined if a quote is out of place. */
function tableOf(pieces: Iterable<string>, delimiter: string): string | undefined {
  const table = new MarkdownTable();
  let [text, neededChars] = ["", 0];
  function take(more: boolean): boolean {
    const parser = new Papa.Parser({ delimiter, newline: "\n" });
    const { data, errors, meta } = parser.parse(text, 0, more) as Papa.ParseResult<string[]>;
    for (const row of data) table.add(row);
    text = text.slice(meta.cursor);
    // So that a cell of many pieces is not parsed again for each.
    neededChars = 2 * text.length;
    return errors.every(({ row = 0 }) => more && row >= data.length);
  }
  for (const piece of pieces) if ((text += piece).length > neededChars && !take(true)) return undefined;
  return take(false) ? table.finish() : undefined;
}

export function readCsv(bytes: Bytes, mediaType: string, { params }: Reading): TextValue {
  const { pieces, delimiter } = csvText(bytes, mediaType, params.encoding);
  const text = tableOf(pieces(), delimiter);
  // After a stray quote the cells are a guess. The lines as written lose nothing.
  return { parts: [text === undefined ? { text: joined(pieces()), plain: true } : { text }], metadata: {} };
}
