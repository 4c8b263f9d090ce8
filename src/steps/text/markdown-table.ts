const cellText = (cell: string) => cell.replace(/\s+/g, " ").trim().replaceAll("|", "\\|");

/** Rows as a Markdown table. Empty rows and columns are left out, and lone cells above the header are its title. */
export function markdownTable(grid: readonly (readonly string[])[]): string {
  const rows = grid.map((row) => row.map(cellText)).filter((row) => row.some(Boolean));
  const used = new Set<number>();
  for (const row of rows) row.forEach((cell, column) => cell && used.add(column));
  // A lone cell further right is a header whose first column has no name.
  const left = [...used].reduce((a, b) => Math.min(a, b), Infinity);
  const header = rows.findIndex((row) => row.findLastIndex(Boolean) > left);
  const titles = rows.splice(0, Math.max(0, header)).map((row) => `${row.join("")}\n\n`);
  if (!rows.some((row) => row[left])) used.delete(left);
  // Only the header is padded: one very wide row must not widen all the others.
  const lines = rows.map((row, index) => {
    const cells = row.filter((_, column) => used.has(column));
    if (index > 0) return `| ${cells.join(" | ")} |`;
    const padded = Array.from({ length: used.size }, (_, column) => cells[column] ?? "");
    return `| ${padded.join(" | ")} |\n|${" --- |".repeat(used.size)}`;
  });
  return titles.join("") + lines.join("\n");
}
