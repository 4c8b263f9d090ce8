const cellText = (cell: string) => cell.replace(/\s+/g, " ").trim().replaceAll("|", "\\|");

/** Rows as a Markdown table. Empty rows and columns are left out, and lone cells above the header are its title. */
export function markdownTable(grid: readonly (readonly string[])[]): string {
  const rows = grid.map((row) => row.map(cellText)).filter((row) => row.some(Boolean));
  const header = Math.max(
    0,
    rows.findIndex((row) => row.filter(Boolean).length > 1),
  );
  const titles = rows.splice(0, header).map((row) => `${row.join("")}\n\n`);
  const used = new Set<number>();
  for (const row of rows) row.forEach((cell, column) => cell && used.add(column));
  // Only the header is padded: one very wide row must not widen all the others.
  const lines = rows.map((row, index) => {
    const cells = row.filter((_, column) => used.has(column));
    if (index > 0) return `| ${cells.join(" | ")} |`;
    const padded = Array.from({ length: used.size }, (_, column) => cells[column] ?? "");
    return `| ${padded.join(" | ")} |\n|${" --- |".repeat(used.size)}`;
  });
  return titles.join("") + lines.join("\n");
}
