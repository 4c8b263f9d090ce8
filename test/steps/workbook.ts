// Small XLSX files. The cell style 10 is bold.
import { strToU8, zipSync } from "fflate";

export function workbook(sheets: Record<string, string>, properties = "", merges: string[] = []) {
  const names = Object.keys(sheets);
  const relations = (list: string[][]) =>
    `<Relationships>${list.map(([id, kind, target]) => `<Relationship Id="${id}" Type="urn:r/${kind}" Target="${target}"/>`).join("")}</Relationships>`;
  const parts = {
    "[Content_Types].xml": "<Types/>",
    "_rels/.rels": relations([["r", "officeDocument", "xl/workbook.xml"]]),
    "xl/workbook.xml": `<workbook>${properties}<sheets>${names.map((name) => `<sheet name="${name}" r:id="${name}" ${name === "Hidden" ? 'state="hidden"' : ""}/>`).join("")}</sheets></workbook>`,
    "xl/_rels/workbook.xml.rels": relations([
      ["s", "sharedStrings", "strings.xml"],
      ["f", "styles", "/xl/styles.xml"],
      ...names.map((name) => [name, "worksheet", `${name}.xml`]),
    ]),
    "xl/strings.xml":
      '<sst><si><r><t xml:space="preserve">Zoë </t></r><r><t>Müller</t></r><rPh><t>x</t></rPh></si></sst>',
    "xl/styles.xml": `<styleSheet><numFmts><numFmt numFmtId="164" formatCode="000"/></numFmts><fonts><font/><font><b/></font></fonts><cellStyleXfs><xf numFmtId="14"/></cellStyleXfs>
      <cellXfs>${[0, 164, 14, 22, 21, 9, 2, 32, 33, 55].map((id) => `<xf numFmtId="${id}"/>`).join("")}<xf fontId="1"/></cellXfs></styleSheet>`,
    ...Object.fromEntries(
      names.map((name) => [
        `xl/${name}.xml`,
        `<worksheet><sheetData>${sheets[name]}</sheetData><mergeCells>${merges.map((ref) => `<mergeCell ref="${ref}"/>`).join("")}</mergeCells></worksheet>`,
      ]),
    ),
  };
  return zipSync(Object.fromEntries(Object.entries(parts).map(([path, text]) => [path, strToU8(text)])));
}
export const row = (...cells: string[]) =>
  `<row>${cells.map((cell) => (cell.startsWith("<") ? cell : `<c t="inlineStr"><is><t>${cell}</t></is></c>`)).join("")}</row>`;
