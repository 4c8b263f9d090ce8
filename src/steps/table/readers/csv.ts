import Papa from "papaparse";
import type { Bytes } from "../../structured/bytes.js";
import { lineBreaksIn } from "../../structured/line-error.js";
import { csvText } from "../../text/csv.js";
import { joined, type Pieces } from "../../text/pieces.js";
import type { TableParams } from "../params.js";
import type { Row, Sheet } from "../sheet.js";

const WINDOW_CHARS = 1 << 15;
/** After a bad row, parsing starts again. It starts small, in case the next row is bad too. */
const SMALL_WINDOW_CHARS = 1 << 10;

const BAD_QUOTE = {
  code: "syntax_error",
  message:
    'a quote is left open, or has text after it. Write a quote inside quotes as "", or set quotes: false if the file does not quote its cells.',
};

/** A window at a time, since the cells of a whole file take many times its size. */
function* rowsOf(pieces: Iterable<string>, firstLine: number, config: Papa.ParseConfig): Iterable<Row> {
  const rest = pieces[Symbol.iterator]();
  let [text, start, window, line, afterGap] = ["", 0, WINDOW_CHARS, firstLine, false];
  for (;;) {
    for (let next; text.length - start <= window && !(next = rest.next()).done; start = 0)
      text = text.slice(start) + next.value;
    if (start === text.length) return;
    const more = start + window < text.length;
    const parser = new Papa.Parser(config);
    const { data, errors, meta } = parser.parse(
      text.slice(start, start + window),
      0,
      more,
    ) as Papa.ParseResult<string[]>;
    const [startLine, bad] = [line, errors[0]?.row ?? data.length];
    for (const written of data.slice(0, bad)) {
      const cells = written.map((cell) => cell.trim());
      const filled = cells.some(Boolean);
      if (filled) yield { cells, line, afterGap };
      afterGap = !filled;
      line += written.reduce((lines, cell) => lines + lineBreaksIn(cell), 1);
    }
    if (bad < data.length) {
      // The quote took the following lines into its cell. They are rows of their own.
      yield { cells: [], line: line++, problem: BAD_QUOTE };
      for (let at = startLine; at < line; at++) start = text.indexOf("\n", start) + 1 || text.length;
      window = SMALL_WINDOW_CHARS;
    } else if (more) {
      start += meta.cursor;
      window = data.length > 0 ? Math.min(window * 2, WINDOW_CHARS) : window * 2;
    } else return;
  }
}

/** As a chat program gives a table: in a Markdown fence, perhaps after a few lines of talk. */
const OPENING_FENCE = /^(?:.{0,500}\n){0,5}?(```+|~~~+)(?:csv|tsv|te?xt|plaintext)?[ \t]*\n/i;

function withoutLastFence(text: string): string {
  const start = text.trimEnd().lastIndexOf("\n") + 1;
  return /^```+\s*$/.test(text.slice(start)) ? text.slice(0, start) : text;
}

/** The closing fence is looked for in so much of the end. */
const TAIL_CHARS = 1 << 12;

function* withoutFenceAtEnd(pieces: Iterable<string>): Iterable<string> {
  let tail = "";
  for (const piece of pieces) {
    tail += piece;
    yield tail.slice(0, -TAIL_CHARS);
    tail = tail.slice(-TAIL_CHARS);
  }
  yield withoutLastFence(tail);
}

/** What is inside the fence, and the first lines of what is before and after it. */
function unfenced(pieces: Pieces, head: string): { inside: Pieces; linesBefore: number; outside: number[] } {
  // A chat program's answer is short enough to read whole.
  const text = OPENING_FENCE.test(head) ? joined(pieces()) : "";
  const [opening, mark] = OPENING_FENCE.exec(text) ?? [];
  const closing = mark && new RegExp(`^${mark}[ \\t]*$`, "m").exec(text.slice(opening!.length));
  // A fence after an odd number of quotes is in a cell. Whoever cut the table out may have left the closing one.
  if (!opening || !closing || opening.split('"').length % 2 === 0)
    return { inside: () => withoutFenceAtEnd(pieces()), linesBefore: 0, outside: [] };
  const [linesBefore, end] = [lineBreaksIn(opening), opening.length + closing.index];
  const before = opening.trimStart().startsWith(mark) ? [] : [0];
  const after = text.slice(end + mark.length).trim() ? [lineBreaksIn(text, 0, end) + 1] : [];
  return { inside: () => [text.slice(opening.length, end)], linesBefore, outside: [...before, ...after] };
}

/** `outside` is called with the first line of each text that is around the table. */
export function csvSheet(
  bytes: Bytes,
  mediaType: string,
  params: TableParams,
  outside: (line: number) => void,
): Sheet {
  const { pieces, head, firstLine, delimiter } = csvText(bytes, mediaType, params.encoding);
  const fenced = unfenced(pieces, head);
  for (const line of fenced.outside) outside(firstLine + line);
  const splitAt = (delimiter: string): Sheet => ({
    rows: () =>
      rowsOf(fenced.inside(), firstLine + fenced.linesBefore, {
        delimiter,
        newline: "\n",
        fastMode: !params.quotes,
      }),
  });
  // U+FFFF is not a character, so no text is split at it.
  return params.delimiter
    ? splitAt(params.delimiter)
    : { ...splitAt(delimiter), unsplit: () => splitAt("\uffff"), hasOddDelimiter: /[;|]/.test(delimiter) };
}
