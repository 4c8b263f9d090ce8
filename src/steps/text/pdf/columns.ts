// The order in which a page is read: from top to bottom, and one column of prose after the other.
import {
  acrossBoth,
  around,
  type Box,
  downBoth,
  heightOf,
  median,
  middleOf,
  type Run,
  widen,
  widthOf,
} from "./box.js";
import { MAX_WORD_GAP } from "./runs.js";

/** Runs that stand side by side, from left to right. */
export interface Line extends Box {
  runs: Run[];
  size: number;
}

/** Lines that are read from top to bottom. */
export interface Flow {
  lines: Line[];
  isColumn: boolean;
}

/** These are in ems. */
const MIN_COLUMN_WIDTH = 7;
const MAX_PARAGRAPH_GAP = 3;
const MAX_LINE_GAP = 1.6;

/** A page with more is a map or a dense table, and would take long to search for gutters. */
const MAX_LINES = 500;
const MAX_CUTS = 40;

const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]/g;

export const isRightToLeft = (text: string): boolean =>
  (text.match(RIGHT_TO_LEFT)?.length ?? 0) > text.length / 5;

export function textOf({ runs }: Line): string {
  const texts = runs.map(({ text }) => text);
  return (isRightToLeft(texts.join("")) ? texts.reverse() : texts).join(" ");
}

export function linesOf(runs: readonly Run[]): Line[] {
  const rows: [Run, ...Run[]][] = [];
  for (const run of [...runs].sort((a, b) => middleOf(b) - middleOf(a))) {
    const row = rows.at(-1);
    if (row && middleOf(row[0]) - middleOf(run) < 0.55 * Math.min(row[0].size, run.size)) row.push(run);
    else rows.push([run]);
  }
  return rows.map((row) => {
    const { left, right, bottom, top } = around(row);
    const { size } = row.reduce((a, b) => (widthOf(b) > widthOf(a) ? b : a));
    return { left, right, bottom, top, size, runs: row.sort((a, b) => a.left - b.left) };
  });
}

/** A column has whole lines, and its sentences run on from one to the next. A table's cells do not. */
function isProse(runs: Run[], isLast: boolean): boolean {
  const lines = linesOf(runs);
  const em = median(lines.map(({ size }) => size));
  const widths = lines.map(widthOf).sort((a, b) => a - b);
  const width = widths[Math.floor(0.8 * widths.length)] ?? 0;
  const full = lines.filter((line) => widthOf(line) > 0.6 * width);
  if (width < MIN_COLUMN_WIDTH * em || lines.length < (isLast ? 1 : 2)) return false;
  // Before the text is decoded, the shape is all that is known.
  if (runs[0]?.text === "") return true;
  const texts = full.map(textOf);
  const wordy = texts.filter(
    (text) => (text.match(/\p{L}{2,}\S*\s|[\p{sc=Han}\p{sc=Hira}\p{sc=Thai}]{3}/gu)?.length ?? 0) >= 2,
  );
  const runOn = lines
    .map(textOf)
    .filter(
      (text, index, all) =>
        index > 0 && /^[\p{Ll}\p{Lo}]/u.test(text) && !/[.!?。]$/.test(all[index - 1] ?? ""),
    );
  const cells = median(
    full.map((line) => line.runs.filter((run) => widthOf(run) < MIN_COLUMN_WIDTH * em).length),
  );
  const isLong = median(texts.map((text) => text.split(" ").length)) >= 5;
  const isFlowing =
    runOn.length >= 0.25 * (lines.length - 1) || (isLong && full.length >= 0.8 * lines.length && isLast);
  return full.length >= lines.length / 3 && wordy.length >= 0.6 * full.length && cells === 0 && isFlowing;
}

/** The lines' stretches that `x` runs through without meeting text, a rule or a wide band of white. */
function* stretchesAt(x: number, lines: Line[], rules: readonly Box[]): Generator<Line[]> {
  const crossing = rules.filter(({ left, right }) => left < x && right > x).map(middleOf);
  const isPaired = (line: Line) => line.left < x && line.right > x;
  let stretch: Line[] = [];
  for (const [index, line] of lines.entries()) {
    const last = stretch.at(-1);
    const margin = 0.3 * MAX_WORD_GAP * line.size;
    const isBlocked = line.runs.some(({ left, right }) => left - margin < x && right + margin > x);
    const gap = last ? -downBoth(last, line) / Math.min(last.size, line.size) : 0;
    // The page's head and foot, and a heading over both columns, stand apart from them.
    const isApart =
      last &&
      gap > MAX_LINE_GAP &&
      (index === 1 || index === lines.length - 1) &&
      last.size <= 1.1 * line.size;
    const next = lines[index + 1];
    const isHeading =
      last &&
      next &&
      gap > 0.5 &&
      !isPaired(line) &&
      line.size > 1.1 * next.size &&
      isPaired(next) &&
      Math.abs(next.left - line.left) < line.size &&
      -downBoth(last, next) > 2.5 * next.size;
    const isRuled = last && crossing.some((y) => y < middleOf(last) && y > middleOf(line));
    if (isBlocked || isRuled || isApart || isHeading || gap > MAX_PARAGRAPH_GAP) {
      yield stretch;
      stretch = [];
    }
    if (!isBlocked) stretch.push(line);
  }
  yield stretch;
}

/** Where a gutter may be: just beside a wide run that has another across from it. */
function placesOf(runs: Run[]): number[] {
  const wide = runs.filter((run) => widthOf(run) > MIN_COLUMN_WIDTH * run.size);
  const places = new Set<number>();
  for (const run of wide) {
    const before = wide.filter((other) => other.right < run.left && downBoth(run, other) > -run.size);
    if (before.length === 0) continue;
    const margin = 0.45 * MAX_WORD_GAP * run.size;
    places.add(Math.round(run.left - margin)).add(Math.round(around(before).right + margin));
  }
  return [...places].sort((a, b) => a - b);
}

/** The tallest stretch of two columns, as the runs of each. */
function gutterOf(lines: Line[], rules: readonly Box[]): [left: Run[], right: Run[]] | undefined {
  const candidates = placesOf(lines.flatMap(({ runs }) => runs)).flatMap((x) =>
    Array.from(stretchesAt(x, lines, rules), (stretch) => ({ x, stretch })).filter(
      ({ stretch }) => stretch.length > 1,
    ),
  );
  for (const { x, stretch } of candidates.sort((a, b) => b.stretch.length - a.stretch.length)) {
    const runs = stretch.flatMap((line) => line.runs);
    const [left, right] = [runs.filter((run) => run.right < x), runs.filter((run) => run.left > x)];
    if (left.length === 0 || right.length === 0 || downBoth(around(left), around(right)) <= 0) continue;
    // The spaces of a few justified lines may happen to lie under each other.
    const em = stretch[0]?.size ?? 0;
    if (-acrossBoth(around(left), around(right)) < (linesOf(right).length < 4 ? 1.4 : MAX_WORD_GAP) * em)
      continue;
    if (isProse(left, false) && isProse(right, true)) return [left, right];
  }
  return undefined;
}

/** Pieces of one line that are no further apart than words, made one run. */
function joined(runs: readonly Run[]): Run[] {
  return linesOf(runs).flatMap((line) => {
    const whole: Run[] = [];
    for (const run of line.runs) {
      const last = whole.at(-1);
      const gap = last ? -acrossBoth(last, run) / Math.max(last.size, run.size) : Infinity;
      if (!last || gap >= MAX_WORD_GAP || isRightToLeft(run.text)) whole.push({ ...run });
      else {
        widen(last, run);
        last.text += (run.text && Math.abs(gap) > 0.15 ? " " : "") + run.text;
      }
    }
    return whole;
  });
}

/** `runs` have one direction, and `paths` are in their frame. */
export function flowsOf(runs: readonly Run[], paths: readonly Box[]): Flow[] {
  const rules = paths.filter((path) => heightOf(path) < 3 && widthOf(path) > 20);
  let cuts = 0;
  function order(some: Run[], isColumn: boolean): Flow[] {
    const lines = linesOf(some);
    const columns = lines.length <= MAX_LINES && cuts++ < MAX_CUTS ? gutterOf(lines, rules) : undefined;
    if (!columns) return lines.length > 0 ? [{ lines, isColumn }] : [];
    const inside = new Set(columns.flat());
    const middle = middleOf(around([...inside]));
    const rest = some.filter((run) => !inside.has(run));
    if (isRightToLeft(columns[0].map(({ text }) => text).join(""))) columns.reverse();
    return [
      ...order(
        rest.filter((run) => middleOf(run) > middle),
        isColumn,
      ),
      ...columns.flatMap((column) => order(column, true)),
      ...order(
        rest.filter((run) => middleOf(run) <= middle),
        isColumn,
      ),
    ];
  }
  return order(joined(runs), false);
}
