import { around, type Box, middleOf, type Run, widthOf } from "./box.js";

/** Runs that stand side by side, from left to right. */
export interface Line extends Box {
  runs: Run[];
  size: number;
}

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
