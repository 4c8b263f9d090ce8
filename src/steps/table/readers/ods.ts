// The cells of an OpenDocument spreadsheet. SheetJS would read its hidden sheets, miss the formats that LibreOffice
// puts on columns, and refuse a whole file for one time that is spelled "09:55:33".
import { PermanentError } from "../../../errors.js";
import { asBuffer } from "../../structured/bytes.js";
import { limitOf } from "../../structured/limits.js";
import { corrupt, encrypted } from "../../text/reading.js";
import { entriesOf, entryText, unpackedSize } from "../../text/zip.js";
import type { TableParams } from "../params.js";
import { type Range, type Row, type Sheet, UNCALCULATED } from "../sheet.js";
import { readXml } from "../xml-events.js";
import { withMerges } from "./merges.js";
import { plain } from "./xlsx-numbers.js";

/** A few bytes can say that a cell, a row or a space repeats any number of times. */
const [MAX_CELLS, MAX_COLUMNS, MAX_SPACES] = [10_000_000, 16_384, 100];
/** Comments and drawings in a cell have paragraphs, and even tables, of their own. */
const ASIDES = ["annotation", "frame", "custom-shape", "shapes", "tracked-changes", "dde-links"];

type Attributes = Record<string, string | undefined>;

function textOf(cell: Attributes, paragraphs: string[]): string {
  const shown = paragraphs.join("\n");
  const [type, number] = [cell["office:value-type"], Number(cell["office:value"])];
  if (cell["table:formula"] && paragraphs.length === 0 && !type) return UNCALCULATED;
  if (type === "boolean") return String(/^(1|true)$/i.test(cell["office:boolean-value"] ?? ""));
  const date = cell["office:date-value"];
  // As in XLSX, a date that hides its time is given without it.
  if (type === "date" && date) return /^[^:]*\d[^:]*$/.test(shown) ? date.replace(/T.*/, "") : date;
  const time = /^(-?)PT(?:(\d+)H)?(?:(\d+)M)?(?:(\d+)(\.\d*[1-9])?[.0]*S)?$/.exec(
    cell["office:time-value"] ?? "",
  );
  if (time)
    return (
      time[1] +
      time
        .slice(2, 5)
        .map((part = "") => part.padStart(2, "0"))
        .join(":") +
      (time[5] ?? "")
    );
  if (type === "string" || !Number.isFinite(number) || cell["calcext:value-type"] === "error")
    return cell["office:string-value"] || shown;
  return /^-?\d[-\d.]*$/.test(shown) && Number(shown.replace(/(?<=\d)-/g, "")) === number
    ? shown
    : plain(number);
}

export function odsSheets(bytes: Buffer, params: TableParams): Sheet[] {
  limitOf(params, "max_unpacked_size")(unpackedSize(bytes));
  const parts = entriesOf(bytes, /^(content|META-INF\/manifest)\.xml$/);
  if (entryText(parts["META-INF/manifest.xml"]).includes(":encryption-data")) throw encrypted();
  if (!parts["content.xml"]) throw corrupt("a workbook");

  const [sheets, hiddenStyles] = [[] as Sheet[], new Set<string | undefined>()];
  let [rows, ranges, cells] = [[] as Row[], [] as Range[], [] as string[]];
  let [line, repeats, column, asides, total] = [1, 1, 0, 0, 0];
  let [style, cell, paragraphs, inParagraph] = ["", {} as Attributes, [] as string[], false];
  const countOf = (attributes: Attributes, name: string) => Math.max(1, Number(attributes[name]) || 1);
  const add = (text: string) =>
    void (inParagraph && asides === 0 && (paragraphs[paragraphs.length - 1] += text));

  function endCell(): void {
    const [text, count] = [textOf(cell, paragraphs).trim(), countOf(cell, "table:number-columns-repeated")];
    const left = column;
    column += count;
    if (!text) return;
    if ((total += count * repeats) > MAX_CELLS || column > MAX_COLUMNS) {
      const message = `the workbook has over ${MAX_CELLS} cells or ${MAX_COLUMNS} columns. Save it as CSV.`;
      throw new PermanentError("over_limit", message);
    }
    for (let at = left; at < column; at++) cells[at] = text;
    const bottom = line + countOf(cell, "table:number-rows-spanned") - 1;
    const right = Math.min(left + countOf(cell, "table:number-columns-spanned"), MAX_COLUMNS) - 1;
    if (bottom > line || right > left) ranges.push({ top: line, bottom, left, right });
  }

  function endRow(): void {
    for (let at = line; cells.length > 0 && at < line + repeats; at++)
      rows.push({ cells, line: at, afterGap: at > (rows.at(-1)?.line ?? 0) + 1 });
    line += repeats;
  }

  readXml(parts["content.xml"] && asBuffer(parts["content.xml"]), {
    open(tag, attributes) {
      if (ASIDES.includes(tag)) asides++;
      if (asides > 0) return;
      if (tag === "style") style = attributes["style:name"] ?? "";
      else if (tag === "table-properties" && attributes["table:display"] === "false") hiddenStyles.add(style);
      else if (tag === "table") {
        const own = [(rows = []), (ranges = [])] as [Row[], Range[]];
        const hidden = hiddenStyles.has(attributes["table:style-name"]);
        sheets.push({ name: attributes["table:name"] ?? "", hidden, rows: () => withMerges(...own) });
        line = 1;
      } else if (tag === "table-row")
        [cells, column, repeats] = [[], 0, countOf(attributes, "table:number-rows-repeated")];
      else if (tag.endsWith("table-cell")) [cell, paragraphs] = [attributes, []];
      else if (tag === "p") inParagraph = paragraphs.push("") > 0;
      else if (tag === "s") add(" ".repeat(Math.min(countOf(attributes, "text:c"), MAX_SPACES)));
      else if (tag === "tab" || tag === "line-break") add(tag === "tab" ? "\t" : "\n");
    },
    text: add,
    close(tag) {
      if (ASIDES.includes(tag)) asides--;
      else if (asides > 0) return;
      else if (tag === "p") inParagraph = false;
      else if (tag === "table-cell") endCell();
      // What a merged cell covers is not shown.
      else if (tag === "covered-table-cell") column += countOf(cell, "table:number-columns-repeated");
      else if (tag === "table-row") endRow();
    },
  });
  return sheets;
}
