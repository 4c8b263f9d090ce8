import type { Merge, Range, Row } from "../sheet.js";

/** Tells each row which merged cells it crosses. A row that has no cell of its own is not made up. */
export function* withMerges(rows: Iterable<Row>, ranges: Range[]): Iterable<Row> {
  const waiting = ranges.toSorted((a, b) => b.top - a.top);
  let open: Merge[] = [];
  for (const row of rows) {
    // Rows that a merged cell covers are not empty.
    const afterGap = row.afterGap && !open.some(({ bottom }) => bottom >= row.line - 1);
    // A merged cell ends at the next value, since some writers, such as pandas for ODS, state too long a span.
    open = open.filter(({ bottom, left }) => bottom >= row.line && !row.cells[left]);
    for (let range; (range = waiting.at(-1)) && range.top <= row.line; waiting.pop()) {
      const value = range.top === row.line && row.cells[range.left];
      if (!value) continue;
      let right = range.left;
      while (right < range.right && !row.cells[right + 1]) right++;
      open.push({ ...range, right, value });
    }
    yield { ...row, afterGap, merges: open.length > 0 ? open : undefined };
  }
}
