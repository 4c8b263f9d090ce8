import Papa from "papaparse";
import { lineBreaksIn } from "../structured/line-error.js";
import { csvText } from "../text/csv.js";
import type { TableParams } from "./params.js";
import { type Row, type Sheet, tableError } from "./sheet.js";

const WINDOW_CHARS = 1 << 18;

export function csvSheet(bytes: Buffer, mediaType: string, params: TableParams): Sheet {
  const { text, firstLine, delimiter } = csvText(bytes, mediaType, params.encoding);
  const config = {
    delimiter: params.delimiter ?? delimiter,
    newline: "\n" as const,
    fastMode: !params.quotes,
  };

  /** A window at a time, since the cells of a whole file take many times its size. */
  function* rows(): Iterable<Row> {
    let [start, window, line, afterGap] = [0, WINDOW_CHARS, firstLine, false];
    for (let more = true; more;) {
      more = start + window < text.length;
      const parsed = new Papa.Parser(config).parse(
        text.slice(start, start + window),
        0,
        more,
      ) as Papa.ParseResult<string[]>;
      for (const [index, written] of parsed.data.entries()) {
        if (parsed.errors[0]?.row === index) {
          throw tableError(
            "syntax_error",
            {},
            line,
            'a quote is left open, or has text after it. Write a quote inside quotes as "", or set quotes: false if the file does not quote its cells.',
          );
        }
        const cells = written.map((cell) => cell.trim());
        const filled = cells.some(Boolean);
        if (filled) yield { cells, line, afterGap };
        afterGap = !filled;
        line += written.reduce((lines, cell) => lines + lineBreaksIn(cell), 1);
      }
      start += parsed.meta.cursor;
      window = parsed.data.length > 0 ? WINDOW_CHARS : window * 2;
    }
  }
  return { rows };
}
