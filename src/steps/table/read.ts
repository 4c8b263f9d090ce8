import type { StepContext } from "../../pipeline/define/step.js";
import { ROW_TYPE } from "../../row-type.js";
import { TYPES } from "../media-type/names.js";
import { baseOf } from "../structured/base-iri.js";
import { wholeOf } from "../structured/bytes.js";
import { type Content, withContent } from "../structured/content.js";
import type { Batches } from "../structured/limits.js";
import { Omissions } from "../structured/omissions.js";
import { csvwQuads } from "./csvw.js";
import { tablesOf } from "./layout/tables.js";
import type { TableParams } from "./params.js";
import type { Table } from "./sheet.js";
import { sheetsOf } from "./sheets.js";

/** These formats state their columns, so they have no layout to work out. */
async function statedTables(
  { bytes, mediaType }: Content,
  params: TableParams,
): Promise<Table[] | AsyncIterable<Table> | undefined> {
  if (mediaType === TYPES.parquet)
    return (await import("./readers/parquet.js")).parquetTables(wholeOf(bytes), params);
  return mediaType === ROW_TYPE
    ? [(await import("./readers/row.js")).rowTable(wholeOf(bytes), params)]
    : undefined;
}

export const readTables = (context: StepContext<TableParams>): Batches =>
  withContent(context, (content) => read(content, context));

async function* read(content: Content, context: StepContext<TableParams>): Batches {
  const { file, params } = context;
  const layout = { params, omissions: new Omissions(context) };
  const url = baseOf(file, params);
  const stated = await statedTables(content, params);
  const sheets = stated ? [] : await sheetsOf(content, layout);

  if (params.mapping !== undefined) {
    const mapping = await (
      await import("../structured/mapping/construct.js")
    ).readMapping(params.mapping, url, { keepsDigits: content.mediaType === ROW_TYPE });
    const { mappedQuads, tablesToMap } = await import("./mapped.js");
    yield* mappedQuads(stated ?? tablesToMap(sheets, mapping, layout), mapping, file, layout.omissions);
    return;
  }
  function* tables() {
    for (const sheet of sheets) yield* tablesOf(sheet, layout);
  }
  yield* csvwQuads(stated ?? tables(), {
    url,
    fileIri: file.iri,
    standard: params.mode === "standard",
    bySheet: params.sheet_prefix === "auto" ? sheets.length > 1 : params.sheet_prefix === "always",
  });
}
