import type { StepContext } from "../../pipeline/define/step.js";
import { TYPES } from "../media-type/names.js";
import { baseOf } from "../structured/base-iri.js";
import { contentOf } from "../structured/content.js";
import type { Batches } from "../structured/limits.js";
import { Omissions } from "../structured/omissions.js";
import { csvwQuads } from "./csvw.js";
import { tablesOf } from "./layout/tables.js";
import type { TableParams } from "./params.js";
import { sheetsOf } from "./sheets.js";

export async function* readTables(context: StepContext<TableParams>): Batches {
  const { file, params } = context;
  const { bytes, mediaType } = await contentOf(file, params);
  const layout = { params, omissions: new Omissions(context) };
  const url = baseOf(file, params);
  // Parquet states its columns, so it has no layout to work out.
  const parquet =
    mediaType === TYPES.parquet
      ? (await import("./readers/parquet.js")).parquetTables(bytes, params)
      : undefined;
  const sheets = parquet ? [] : await sheetsOf(bytes, mediaType, layout);

  if (params.mapping !== undefined) {
    const mapping = await (
      await import("../structured/mapping/construct.js")
    ).readMapping(params.mapping, url);
    const { mappedQuads, tablesToMap } = await import("./mapped.js");
    yield* mappedQuads(parquet ?? tablesToMap(sheets, mapping, layout), mapping, file, layout.omissions);
    return;
  }
  function* tables() {
    for (const sheet of sheets) yield* tablesOf(sheet, layout);
  }
  yield* csvwQuads(parquet ?? tables(), {
    url,
    fileIri: file.iri,
    standard: params.mode === "standard",
    bySheet: params.sheet_prefix === "auto" ? sheets.length > 1 : params.sheet_prefix === "always",
  });
}
