// From a file to the sheets that the step is to read.
import { PermanentError } from "../../errors.js";
import { TYPES } from "../media-type/names.js";
import { wholeOf } from "../structured/bytes.js";
import type { Content } from "../structured/content.js";
import { areNames, filled } from "./layout/cells.js";
import { cropped } from "./layout/side-by-side.js";
import type { Layout } from "./layout/table-reader.js";
import { sampleOf } from "./layout/tables.js";
import type { TableParams } from "./params.js";
import { rangeOf, type Sheet } from "./sheet.js";

/** The share of the lines of plain text that must have one number of cells. */
const EVEN_SHARE = 0.8;

const notATable = (reason: string) => new PermanentError("not_a_table", reason);

/** Most plain text is prose or a log, which may well have commas. */
function isDelimited(sheet: Sheet, { header_row }: TableParams): boolean {
  const sample = sampleOf(sheet);
  const usual = sample[sample.length >> 1]?.cells.length ?? 0;
  const start = sample.findIndex((row) => row.cells.length === usual && filled(row) > 1);
  const even = sample.slice(start).filter(({ cells }) => cells.length === usual);
  if (
    start < 0 ||
    start > sample.length / 2 ||
    even.length < Math.max(2, (sample.length - start) * EVEN_SHARE)
  )
    return false;
  return header_row !== undefined || areNames(sample[start]!.cells);
}

async function allSheets(content: Content, { params, omissions }: Layout): Promise<Sheet[]> {
  const { bytes, mediaType } = content;
  if (mediaType === TYPES.xlsx) return (await import("./readers/xlsx.js")).xlsxSheets(content, params);
  if (mediaType === TYPES.xls) return (await import("./readers/xls.js")).xlsSheets(wholeOf(bytes));
  if (mediaType === TYPES.ods) return (await import("./readers/ods.js")).odsSheets(wholeOf(bytes), params);
  if (mediaType !== TYPES.csv && mediaType !== TYPES.tsv && mediaType !== TYPES.txt)
    throw notATable(`the file holds ${mediaType}, and no table.`);
  const sheet = (await import("./readers/csv.js")).csvSheet(bytes, mediaType, params, (line) =>
    omissions.unread({
      part: `line ${line}`,
      code: "outside_table",
      message: "this text is outside the Markdown fence.",
    }),
  );
  if (mediaType !== TYPES.txt || params.delimiter !== undefined || isDelimited(sheet, params)) return [sheet];
  throw notATable("the text has no header and delimiter that can be found. If it is a table, set delimiter.");
}

const isEmpty = (sheet: Sheet): boolean => sheet.rows()[Symbol.iterator]().next().done === true;

/** The sheet that `params` names, or else all that are not hidden, less those that have no rows. */
export async function sheetsOf(content: Content, layout: Layout): Promise<Sheet[]> {
  const { params, omissions } = layout;
  const all = await allSheets(content, layout);
  const chosen = all.filter(({ name, hidden }) =>
    params.sheet === undefined ? !hidden : name === undefined || name === params.sheet,
  );
  if (params.sheet !== undefined && chosen.length === 0)
    throw new PermanentError(
      "missing_sheet",
      `the workbook has no sheet named ${JSON.stringify(params.sheet)}.`,
    );
  for (const { name, hidden } of params.sheet === undefined ? all : []) {
    const message = "it is hidden. To read it, name it in sheet.";
    if (hidden) omissions.unread({ part: `sheet ${JSON.stringify(name)}`, code: "hidden_sheet", message });
  }
  const range = rangeOf(params.range ?? "");
  return chosen.map((sheet) => (range ? cropped(sheet, range) : sheet)).filter((sheet) => !isEmpty(sheet));
}
