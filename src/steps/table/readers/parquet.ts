// A Parquet file, a row group at a time.
import { parquetMetadata, parquetReadObjects, parquetSchema } from "hyparquet";
import { compressors } from "hyparquet-compressors";
import { limitOf } from "../../structured/limits.js";
import { corrupt } from "../../text/reading.js";
import type { TableParams } from "../params.js";
import type { Row, Table } from "../sheet.js";
import { cellOf, PARSERS, withRawDecimals } from "./parquet-values.js";

/** The library's messages may quote the file. */
async function reading<T>(work: () => T): Promise<Awaited<T>> {
  try {
    return await work();
  } catch {
    throw corrupt("Parquet of a kind that can be read");
  }
}

export async function* parquetTables(bytes: Buffer, params: TableParams): AsyncIterable<Table> {
  const file = new Uint8Array(bytes).buffer;
  const stated = await reading(() => parquetMetadata(file));
  const { children } = await reading(() => parquetSchema(stated));
  const chunks = stated.row_groups.flatMap(({ columns }) => columns);
  limitOf(
    params,
    "max_unpacked_size",
  )(chunks.reduce((sum, { meta_data }) => sum + Number(meta_data?.total_uncompressed_size ?? 0), 0));
  // A few bytes can stand for any number of equal rows.
  limitOf(params, "max_quads")(Number(stated.num_rows));

  const metadata = { ...stated, schema: stated.schema.map(withRawDecimals) };
  const columns = children.map(({ element }) => element.name);
  const nulls = new Set(params.nulls);
  function* rowsOf(records: Record<string, unknown>[], line: number): Iterable<Row> {
    for (const record of records) {
      const cells = children.map((column) => cellOf(record[column.element.name], column));
      yield { cells: cells.map((cell) => (nulls.has(cell) ? "" : cell)), line: ++line };
    }
  }

  let rowStart = 0;
  for (const { num_rows } of metadata.row_groups) {
    const rowEnd = rowStart + Number(num_rows);
    const options = { file, metadata, compressors, parsers: PARSERS, utf8: false, rowStart, rowEnd };
    const records = await reading(() => parquetReadObjects(options));
    yield { sheet: {}, columns, line: 1, rows: rowsOf(records, rowStart), continued: rowStart > 0 };
    rowStart = rowEnd;
  }
}
