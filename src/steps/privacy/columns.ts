// Personal data in a Markdown table, where only the column's header says what a cell is.
import type { Finding, Kind } from "./kinds.js";

const MAX_HEADER_CHARS = 60;
const WHO = "(?:patient|customer|client|member|employee|contact)";

/** A bare "name" is not here: it may be of anything. */
const HEADERS = Object.entries({
  person: `(?:first|last|full|given|middle|family|maiden|sur|fore|${WHO}) ?name`,
  phone: "(?:tele|cell|mobile)?phone|tel|mobile|fax",
  card_number: "credit card|(?:card|cc) ?(?:number|no)",
  id_number: `ssn|social security|passport|national insurance|mrn|nhs|(?:${WHO}|account|policy|record|tax|licen[cs]e) ?(?:number|no|id)`,
  date: "dob|date of birth|birth ?(?:date|day)",
  age: "age",
  address: "zip(?: ?code)?|post(?:al)? ?code",
}).map(([kind, words]) => ({
  kind: kind as Kind,
  pattern: new RegExp(`(?:^| )(?:${words})(?: ?(?:number|no|\\d))?$`),
}));

function kindOf(header: string): Kind | undefined {
  if (header.length > MAX_HEADER_CHARS) return undefined;
  const words = header
    .toLowerCase()
    .replace(/[^a-z\d]+/g, " ")
    .trim();
  return HEADERS.find(({ pattern }) => pattern.test(words))?.kind;
}

const cellsOf = (row: string) => row.split(/(?<!\\)\|/);

export function findInColumns(text: string): Finding[] {
  const findings: Finding[] = [];
  let kinds: (Kind | undefined)[] = [];
  let [previous, lineStart] = ["", 0];
  for (const line of text.split("\n")) {
    if (!line.startsWith("|")) kinds = [];
    else if (line.includes("--") && !/[^|:\s-]/.test(line)) kinds = cellsOf(previous).map(kindOf);
    else if (kinds.some(Boolean)) {
      let cellStart = lineStart;
      for (const [column, cell] of cellsOf(line).entries()) {
        const kind = kinds[column];
        const start = cellStart + cell.length - cell.trimStart().length;
        if (kind && (kind === "person" ? /\p{L}/u : /\d/).test(cell))
          findings.push({ start, end: start + cell.trim().length, kind });
        cellStart += cell.length + 1;
      }
    }
    previous = line;
    lineStart += line.length + 1;
  }
  return findings;
}
