/** The names are repeated for each chunk, so those of a very wide table are cut short. */
const MAX_HEADER_CHARS = 2000;

/** The line under a header (GitHub Flavored Markdown, 4.10). The bars at its ends are optional. */
const isRule = (line: string) => line.includes("|") && line.includes("-") && !/[^|:\s-]/.test(line);

interface Table {
  header: string;
  /** Where the header ends, and where the last row does. */
  start: number;
  end: number;
}

function tablesOf(markdown: string): Table[] {
  const tables: Table[] = [];
  let open: Table | undefined;
  let [previous, at] = ["", 0];
  for (const line of markdown.split("\n")) {
    if (!line.includes("|")) open = undefined;
    else if (open) open.end = at + line.length;
    else if (previous.includes("|") && isRule(line)) {
      const header = previous.trim().replace(/ {2,}/g, " ").slice(0, MAX_HEADER_CHARS);
      tables.push((open = { header: header.replace(/[\ud800-\udbff]$/, ""), start: at - 1, end: at }));
    }
    previous = line;
    at += line.length + 1;
  }
  return tables;
}

/** Gives the header row of the table that a place in `markdown` is inside. Ask in reading order. */
export function tableHeaders(markdown: string): (at: number) => string | undefined {
  const tables = markdown.includes("|") ? tablesOf(markdown) : [];
  let next = 0;
  return (at) => {
    while ((tables[next]?.end ?? Infinity) <= at) next++;
    const table = tables[next];
    return table && table.start <= at ? table.header : undefined;
  };
}
