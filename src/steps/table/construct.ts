// Runs a mapping on tables, with their columns as its variables.
import { readFile } from "node:fs/promises";
import type { Quad } from "@rdfjs/types";
import { Parser } from "n3";
import oxigraph from "oxigraph";
import { messageOf } from "../../errors.js";
import type { StepFile } from "../../pipeline/define/step.js";
import { stringTerm } from "../../rdf/statement.js";
import { decode } from "../text/decode.js";
import { columnsOf, hasColumns } from "./columns.js";
import { OWN } from "./functions.js";
import { sampleOf, tableOf } from "./header.js";
import { compileMapping, LOST, type Mapping, type Query } from "./mapping.js";
import type { TableParams } from "./params.js";
import { type Row, type Sheet, type Table, tableError } from "./sheet.js";

const BATCH_ROWS = 500;
/** Each row is compared with each part of its batch. */
const BATCH_ROWS_TO_SPLIT = 40;

/** It stays empty: the rows are in the query. */
const store = new oxigraph.Store();

function construct(query: string): Quad[] {
  const triples = store.query(query, { results_format: "application/n-triples" }) as string;
  return new Parser({ format: "N-Triples", blankNodePrefix: "" }).parse(triples);
}

const valuesBlock = (names: string[], rows: string[][]) =>
  `VALUES (${names.map((name) => `?${name}`).join(" ")}) { ${rows.map((terms) => `(${terms.join(" ")})`).join("\n")} }`;

export async function readMapping(path: string, base: string): Promise<Mapping> {
  return compileMapping(decode(await readFile(path)), base);
}

/** Oxigraph reports an unknown function only when it runs the query. */
export async function checkMapping(path: string): Promise<void> {
  try {
    for (const query of (await readMapping(path, "quadmill://file/")).queries) {
      const row = query.inputs.map(() => '""');
      construct(query.text(valuesBlock(query.inputs, [row]), []));
    }
  } catch (error) {
    const message = messageOf(error).replace(/\n.*\n-*\^\nExpecting.*, got/s, " unexpected");
    throw new Error(`${path}: ${message}`, { cause: error });
  }
}

type NumberedRow = Row & { number: number };

function* quadsOf(table: Table, mapping: Mapping, file: StepFile): Iterable<Quad[]> {
  const { sheet } = table;
  const columns = columnsOf(table, mapping);
  const cellOf = (row: Row, name: string) => row.cells[columns.get(name) ?? -1];

  function termOf(row: NumberedRow, name: string): string {
    if (!columns.has(name)) {
      if (name === "ROWNUM") return String(row.number);
      if (name === "FILE") return `<${file.iri}>`;
      if (name === `${OWN}line`) return String(row.line);
      if (name === `${OWN}row`) return stringTerm(`${file.sha256} ${sheet.name ?? ""} ${row.number}`);
    }
    const text = name === "SHEET" && !columns.has(name) ? sheet.name : cellOf(row, name);
    return text ? stringTerm(text) : "UNDEF";
  }

  function run(query: Query, rows: NumberedRow[]): Quad[] {
    const names = [...new Set([`${OWN}line`, ...query.inputs])];
    const parts = query.splits.map(({ column, separator, target }) => {
      const pairs = rows.flatMap((row) =>
        (cellOf(row, column)?.split(separator) ?? [])
          .filter(Boolean)
          .map((part) => [String(row.line), stringTerm(part)]),
      );
      const owner = `${OWN}line_of_${target}`;
      return `${valuesBlock([owner, target], pairs)} FILTER(?${owner} = ?${OWN}line)`;
    });
    const quads = construct(
      query.text(
        valuesBlock(
          names,
          rows.map((row) => names.map((name) => termOf(row, name))),
        ),
        parts,
      ),
    );
    const lost = quads.find(({ subject }) => subject.value === LOST);
    if (!lost) return quads;
    const message = query.losses[Number(lost.predicate.value.slice(LOST.length))] ?? "";
    throw tableError("invalid_value", sheet, Number(lost.object.value), message);
  }

  const size = mapping.queries.some(({ splits }) => splits.length > 0) ? BATCH_ROWS_TO_SPLIT : BATCH_ROWS;
  let [batch, number] = [[] as NumberedRow[], 0];
  for (const row of table.rows) {
    if (batch.push({ ...row, number: ++number }) < size) continue;
    for (const query of mapping.queries) yield run(query, batch);
    batch = [];
  }
  if (batch.length > 0) for (const query of mapping.queries) yield run(query, batch);
}

/** Of a workbook, the sheets that have the mapping's columns. */
export function* mappedQuads(
  sheets: Sheet[],
  mapping: Mapping,
  file: StepFile,
  params: TableParams,
): Iterable<Quad[]> {
  const isHeader = (cells: string[]) => hasColumns(cells, mapping);
  const fitting = sheets.filter((sheet) => sampleOf(sheet).some(({ cells }) => isHeader(cells)));
  // If none has, the first says what it lacks.
  for (const sheet of fitting.length > 0 ? fitting : sheets) {
    const table = tableOf(sheet, params.header_row, isHeader);
    if (table) yield* quadsOf(table, mapping, file);
  }
}
