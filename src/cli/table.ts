import stringWidth from "string-width";
import { harmless } from "./harmless.js";

const GAP = "  ";
const NARROWEST = 16;

const widthOf = (text: string) => (/^[ -~]*$/.test(text) ? text.length : stringWidth(text));

let segmenter: Intl.Segmenter | undefined;

/** Breaks a cell into lines of at most this width, between words where it can. */
function wrap(text: string, width: number): string[] {
  if (widthOf(text) <= width) return [text];
  const lines: string[] = [];
  let line = "";
  let used = 0;
  const add = (piece: string, needs: number) => {
    if (used > 0 && used + needs > width) {
      lines.push(line.trimEnd());
      [line, used] = ["", 0];
    }
    line += piece;
    used += widthOf(piece);
  };
  segmenter ??= new Intl.Segmenter();
  for (const word of text.split(/(?<= )/)) {
    const needs = widthOf(word.trimEnd());
    if (needs <= width) add(word, needs);
    else for (const { segment } of segmenter.segment(word)) add(segment, widthOf(segment));
  }
  return [...lines, line.trimEnd()];
}

/** The lines of a table. To fit a terminal its widest columns are wrapped; nothing is ever cut. */
export function* table(
  header: string[],
  body: (string | number)[][],
  maxWidth = (process.stdout.isTTY && process.stdout.columns) || Infinity,
): Iterable<string> {
  const rows = [header, ...body].map((row) => row.map((cell) => harmless(String(cell))));
  const natural = header.map((_, at) =>
    rows.reduce((most, row) => Math.max(most, widthOf(row[at] ?? "")), 1),
  );
  const total = (cap: number) =>
    natural.reduce((sum, width) => sum + Math.min(width, cap) + GAP.length, -GAP.length);
  let cap = maxWidth;
  while (cap > NARROWEST && total(cap) > maxWidth) cap -= 1;
  const widths = natural.map((width) => Math.min(width, cap));

  rows.splice(
    1,
    0,
    widths.map((width) => "-".repeat(width)),
  );
  for (const row of rows) {
    const cells = widths.map((width, at) => wrap(row[at] ?? "", width));
    const height = Math.max(...cells.map((lines) => lines.length));
    for (let line = 0; line < height; line += 1) {
      const texts = cells.map((lines) => lines[line] ?? "");
      const padded = texts.map(
        (text, at) => text + " ".repeat(Math.max(0, (widths[at] ?? 0) - widthOf(text))),
      );
      yield `${padded.join(GAP).trimEnd()}\n`;
    }
  }
}
