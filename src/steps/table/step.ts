import { defineStep, type StepFile } from "../../pipeline/define/step.js";
import { TYPES } from "../media-type/names.js";
import { baseOf } from "../structured/base-iri.js";
import { counted, limitOf } from "../structured/limits.js";
import { csvwQuads } from "./csvw.js";
import { tableOf } from "./header.js";
import { LIMITS, type TableParams, tableParams } from "./params.js";
import type { Sheet } from "./sheet.js";

async function sheetsOf(file: StepFile, params: TableParams): Promise<Sheet[]> {
  const bytes = await file.bytes();
  if (file.mediaType === TYPES.xlsx) return (await import("./xlsx.js")).xlsxSheets(bytes, params);
  return [(await import("./csv.js")).csvSheet(bytes, file.mediaType, params)];
}

export default defineStep<TableParams>({
  type: "table",
  version: "1",
  accepts: [TYPES.csv, TYPES.tsv, TYPES.xlsx, TYPES.txt],
  params: tableParams,
  files: ["mapping"],
  settings: LIMITS,

  async check({ encoding, mapping, mode }) {
    if (encoding !== undefined) (await import("../text/decode.js")).checkEncoding(encoding);
    if (mapping === undefined) return;
    if (mode !== "minimal") throw new Error("mode is for the default mapping; leave it out beside a mapping");
    await (await import("./construct.js")).checkMapping(mapping);
  },

  async run({ file, params }) {
    // Excel saves tab-delimited text as .txt, but most .txt files are prose. So one is a table only if a delimiter is
    // given.
    if (file.mediaType === TYPES.txt && params.delimiter === undefined) return;
    limitOf(params, "max_size")(file.size);
    const sheets = await sheetsOf(file, params);
    const url = baseOf(file, params);
    if (params.mapping !== undefined) {
      const { mappedQuads, readMapping } = await import("./construct.js");
      return {
        quads: counted(mappedQuads(sheets, await readMapping(params.mapping, url), file, params), params),
      };
    }
    const tables = sheets.flatMap((sheet) => tableOf(sheet, params.header_row) ?? []);
    const options = { url, fileIri: file.iri, standard: params.mode === "standard" };
    return { quads: counted([csvwQuads(tables, options)], params) };
  },
});
