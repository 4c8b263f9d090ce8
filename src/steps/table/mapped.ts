// Runs a mapping on tables, with their columns as its variables.
import type { Quad } from "@rdfjs/types";
import type { StepFile } from "../../pipeline/define/step.js";
import type { Mapping } from "../structured/mapping/compile.js";
import { type MappedRecord, mapRecords } from "../structured/mapping/construct.js";
import type { Omissions } from "../structured/omissions.js";
import { columnsOf, hasColumns, missingColumns } from "./columns.js";
import { findHeader } from "./layout/header.js";
import type { Layout } from "./layout/table-reader.js";
import { sampleOf, tablesOf } from "./layout/tables.js";
import { placeOf, type Sheet, type Table } from "./sheet.js";

const NOT_MAPPED = { code: "not_mapped", message: "it does not have the mapping's columns." };

/** Of a workbook, the tables of the sheets that have the mapping's columns near their top; or of all, if none has. */
export function* tablesToMap(sheets: Sheet[], mapping: Mapping, layout: Layout): Iterable<Table> {
  const isHeader = (columns: string[]) => hasColumns(columns, mapping);
  const fitting = sheets.filter((sheet) => findHeader(sampleOf(sheet), isHeader));
  for (const sheet of sheets) {
    if (fitting.length === 0 || fitting.includes(sheet)) yield* tablesOf(sheet, { ...layout, isHeader });
    else layout.omissions.unread({ part: `sheet ${JSON.stringify(sheet.name)}`, ...NOT_MAPPED });
  }
}

/** Passes over the tables that lack the mapping's columns. If all do, the first says what it lacks. */
export async function* mappedQuads(
  tables: Iterable<Table> | AsyncIterable<Table>,
  mapping: Mapping,
  file: StepFile,
  omissions: Omissions,
): AsyncIterable<Quad[]> {
  const counts = new Map<string | undefined, number>();
  function* recordsOf({ sheet, rows }: Table, columns: Map<string, number>): Iterable<MappedRecord> {
    for (const { cells, line } of rows) {
      const number = (counts.get(sheet.name) ?? 0) + 1;
      counts.set(sheet.name, number);
      const values = (name: string) => (columns.has(name) ? (cells[columns.get(name)!] ?? "") : undefined);
      yield { place: () => placeOf(sheet, line), sheet: sheet.name, number, valuesFor: () => [values] };
    }
  }

  let [failure, isMapped] = [undefined as Error | undefined, false];
  for await (const table of tables) {
    const { columns, missing } = columnsOf(table, mapping);
    if (missing.length === 0) {
      isMapped = true;
      yield* mapRecords(recordsOf(table, columns), mapping, file, omissions);
      continue;
    }
    failure ??= missingColumns(table, missing);
    let last = table.line;
    for (const { line } of table.rows) last = line;
    omissions.unread({ part: placeOf(table.sheet, table.line, last), ...NOT_MAPPED });
  }
  if (failure && !isMapped) throw failure;
}
