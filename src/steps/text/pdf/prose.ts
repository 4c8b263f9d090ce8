// A column has whole lines, and its sentences run on from one to the next. A table's cells do not.
import { median, type Run, widthOf } from "./box.js";
import { linesOf, textOf } from "./lines.js";
import { MAX_WORD_GAP } from "./runs.js";

/** In ems. */
export const MIN_COLUMN_WIDTH = 6;

/** The widths of the strips that the runs fill, between channels of white that go from top to bottom. */
function stripsOf(runs: Run[], em: number): number[] {
  const strips: { left: number; right: number }[] = [];
  for (const { left, right } of [...runs].sort((a, b) => a.left - b.left)) {
    const last = strips.at(-1);
    if (last && left - last.right < MAX_WORD_GAP * em) last.right = Math.max(last.right, right);
    else strips.push({ left, right });
  }
  return strips.map(({ left, right }) => right - left);
}

const WORD = /\p{L}{2,}\S*(?:\s|$)|[\p{sc=Han}\p{sc=Hira}\p{sc=Thai}]{3}/gu;

/** Whether the runs are one or more columns. The last column of several may be as short as one line. */
export function isProse(runs: Run[], isLast: boolean): boolean {
  const lines = linesOf(runs);
  const em = median(lines.map(({ size }) => size));
  const width = lines.map(widthOf).sort((a, b) => a - b)[Math.floor(0.8 * lines.length)] ?? 0;
  const full = lines.filter((line) => widthOf(line) > 0.6 * width);
  if (width < MIN_COLUMN_WIDTH * em || lines.length < (isLast ? 1 : 2) || full.length < lines.length / 3)
    return false;
  if (
    stripsOf(
      full.flatMap(({ runs }) => runs),
      em,
    ).some((strip) => strip < MIN_COLUMN_WIDTH * em)
  )
    return false;
  // Before the text is decoded, the shape is all that is known.
  if (runs[0]?.text === "") return true;

  const words = full.map((line) => textOf(line).match(WORD)?.length ?? 0);
  if (words.filter((count) => count >= 2).length < 0.6 * full.length || median(words) < 3) return false;
  const texts = lines.map(textOf);
  // In capitals, only a full stop at the end shows that the lines are a sentence.
  const isCapitals =
    texts.filter((text) => !/\p{Ll}/u.test(text)).length >= 0.75 * texts.length &&
    /[.!?]$/.test(texts.at(-1) ?? "");
  const runOn = texts.filter(
    (text, index) =>
      (isCapitals || /^[\p{Ll}\p{Lo}]/u.test(text)) && /[^.!?。]$/.test(texts[index - 1] ?? ""),
  );
  return (
    runOn.length >= 0.25 * (lines.length - 1) ||
    (isLast && median(words) >= 5 && full.length >= 0.8 * lines.length)
  );
}
