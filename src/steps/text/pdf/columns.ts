// The order in which a page is read: from top to bottom, and one column of prose after the other.
import {
  acrossBoth,
  around,
  type Box,
  downBoth,
  heightOf,
  middleOf,
  type Run,
  widen,
  widthOf,
} from "./box.js";
import { isRightToLeft, type Line, linesOf } from "./lines.js";
import { isProse, MIN_COLUMN_WIDTH } from "./prose.js";
import { MAX_WORD_GAP } from "./runs.js";

/** Lines that are read from top to bottom. */
export interface Flow {
  lines: Line[];
  isColumn: boolean;
}

/** These are in ems. */
const MAX_PARAGRAPH_GAP = 3;
const MAX_LINE_GAP = 1.6;

/** A page with more is a map or a dense table, and would take long to search for gutters. */
const MAX_RUNS = 3000;
const MAX_PLACES = 16;
const MAX_CUTS = 40;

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

/** Where a gutter may be: at the ends of a gap that has room for a column on both sides. The commonest come first. */
function placesOf(lines: Line[]): number[] {
  const counts = new Map<number, number>();
  const count = (x: number) => counts.set(Math.round(x), (counts.get(Math.round(x)) ?? 0) + 1);
  for (const [index, line] of lines.entries()) {
    const [room, margin] = [MIN_COLUMN_WIDTH * line.size, 0.45 * MAX_WORD_GAP * line.size];
    // The lines of two columns need not be level.
    const level = lines.slice(Math.max(index - 1, 0), index + 2).filter((other) => downBoth(line, other) > 0);
    for (const run of line.runs) {
      if (line.right - run.left < room || level.every(({ left }) => run.left - left < room)) continue;
      const before = level.flatMap(({ runs }) => runs.findLast(({ right }) => right < run.left) ?? []);
      if (before.length === 0) continue;
      count(run.left - margin);
      count(around(before).right + margin);
    }
  }
  return [...counts]
    .sort(([x, a], [y, b]) => b - a || x - y)
    .slice(0, MAX_PLACES)
    .map(([x]) => x);
}

/** The tallest stretch of two columns, as the runs of each. */
function gutterOf(lines: Line[], rules: readonly Box[]): [left: Run[], right: Run[]] | undefined {
  const candidates = placesOf(lines).flatMap((x) =>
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
    const starts = linesOf(right).map((line) => line.left);
    const isFlush = starts.length > 2 && Math.max(...starts) - Math.min(...starts) < 0.15 * em;
    if (-acrossBoth(around(left), around(right)) < (starts.length < 4 && !isFlush ? 1.4 : MAX_WORD_GAP) * em)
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
    const columns = some.length <= MAX_RUNS && cuts++ < MAX_CUTS ? gutterOf(lines, rules) : undefined;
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
