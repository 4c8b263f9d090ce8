const cellText = (cell: string) => cell.replace(/\s+/g, " ").trim().replaceAll("|", "\\|");

/** Rows to a Markdown table. Empty rows and columns are left out, and lone cells above the header are its title. */
export class MarkdownTable {
  /** One string a row, with a line break between cells: an array each would triple the memory of a large sheet. */
  #rows: string[] = [];
  #used = new Set<number>();

  add(row: readonly string[]): void {
    const cells = row.map(cellText);
    cells.forEach((cell, column) => cell && this.#used.add(column));
    if (cells.some(Boolean)) this.#rows.push(cells.join("\n"));
  }

  finish(): string {
    const [rows, used] = [this.#rows, this.#used];
    // A lone cell further right is a header whose first column has no name.
    const left = [...used].reduce((a, b) => Math.min(a, b), Infinity);
    const header = rows.findIndex((row) => row.split("\n").findLastIndex(Boolean) > left);
    const titles = rows.splice(0, Math.max(0, header)).map((row) => `${row.trim()}\n\n`);
    if (!rows.some((row) => row.split("\n")[left])) used.delete(left);

    for (const [index, row] of rows.entries()) {
      const cells = row.split("\n").filter((_, column) => used.has(column));
      // Only the header is padded: one very wide row must not widen all the others.
      while (index === 0 && cells.length < used.size) cells.push("");
      rows[index] = ["|", cells.join(" | "), index === 0 ? `|\n|${" --- |".repeat(used.size)}` : "|"].join(
        " ",
      );
    }
    return titles.join("") + rows.join("\n");
  }
}

export function markdownTable(rows: Iterable<readonly string[]>): string {
  const table = new MarkdownTable();
  for (const row of rows) table.add(row);
  return table.finish();
}
