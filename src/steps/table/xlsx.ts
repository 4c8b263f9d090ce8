// The cells of a workbook, as text. The document converter gives only Markdown, with numbers rounded for show.
import { posix } from "node:path";
import { PermanentError } from "../../errors.js";
import { limitOf } from "../structured/limits.js";
import { corrupt, encrypted } from "../text/reading.js";
import { entriesOf, unpackedSize } from "../text/zip.js";
import type { TableParams } from "./params.js";
import { columnIndex, columnLetters, type Row, type Sheet, tableError } from "./sheet.js";
import { numberSpeller } from "./xlsx-numbers.js";
import { readXml, xmlChunks, type XmlHandlers } from "./xml-events.js";

interface Workbook {
  strings: string[];
  spell: ReturnType<typeof numberSpeller>;
}

/** Gathers the runs of a rich text, without its phonetic guides. */
function richText() {
  let [runs, phonetic] = ["", false];
  return {
    open: (name: string) => void (phonetic ||= name === "rPh"),
    close(name: string, text: string) {
      if (name === "rPh") phonetic = false;
      else if (name === "t" && !phonetic) runs += text;
    },
    take() {
      const text = runs.replace(/_x([\dA-Fa-f]{4})_/g, (_, hex: string) =>
        String.fromCharCode(parseInt(hex, 16)),
      );
      runs = "";
      return text.replace(/\r\n?/g, "\n");
    },
  };
}

function sharedStrings(part: Uint8Array | undefined): string[] {
  const [strings, rich] = [[] as string[], richText()];
  readXml(part, {
    open: rich.open,
    close: (name, text) => (name === "si" ? strings.push(rich.take()) : rich.close(name, text)),
  });
  return strings;
}

function* rowsOf(name: string, part: Uint8Array, { strings, spell }: Workbook): Iterable<Row> {
  const [done, rich] = [[] as Row[], richText()];
  let [line, lastFilled, column, cells] = [0, 0, -1, [] as string[]];
  let cell: { type?: string; style?: string; value?: string; formula?: true } = {};

  function textOfCell(): string {
    const { type = "n", style = "0", value, formula } = cell;
    if (type === "inlineStr") return rich.take();
    if (!value && formula && type !== "str") {
      const message = `the formula in column ${columnLetters(column).toUpperCase()} has no saved result. Open the workbook in a spreadsheet program, and save it.`;
      throw tableError("uncalculated", { name }, line, message);
    }
    if (!value) return "";
    if (type === "s") return strings[Number(value)] ?? "";
    if (type === "b") return String(value === "1" || value === "true");
    return type === "n" ? spell(value, Number(style)) : value;
  }

  const handlers: XmlHandlers = {
    open(tag, { r, t, s }) {
      if (tag === "row") [line, column, cells] = [Number(r ?? line + 1), -1, []];
      else if (tag === "c") {
        const letters = /^[A-Z]{1,3}/.exec(r ?? "")?.[0];
        [column, cell] = [letters ? columnIndex(letters) : column + 1, { type: t, style: s }];
      } else if (tag === "f") cell.formula = true;
      else rich.open(tag);
    },
    close(tag, text) {
      if (tag === "v") cell.value = text;
      else if (tag === "c") {
        const value = textOfCell().trim();
        if (value) cells[column] = value;
      } else if (tag === "row" && cells.length > 0) {
        done.push({ cells, line, afterGap: line > lastFilled + 1 });
        lastFilled = line;
      } else rich.close(tag, text);
    },
  };
  const chunks = xmlChunks(part, handlers)[Symbol.iterator]();
  while (!chunks.next().done) yield* done.splice(0);
}

/** The sheet that `params` names, or else all that are not hidden. */
export function xlsxSheets(bytes: Buffer, params: TableParams): Sheet[] {
  if (bytes.toString("latin1", 0, 2) === "\xd0\xcf") throw encrypted();
  limitOf(params, "max_unpacked_size")(unpackedSize(bytes));
  const entries = entriesOf(bytes, /\.(xml|rels)$/i);
  const parts = new Map(
    Object.entries(entries).map(([path, part]) => [path.replaceAll("\\", "/").toLowerCase(), part]),
  );

  const related = (from: string) => {
    const found: { id?: string; kind?: string; path: string }[] = [];
    readXml(parts.get(posix.join(posix.dirname(from), "_rels", `${posix.basename(from)}.rels`)), {
      open(_, { Id, Type = "", Target = "" }) {
        const path = posix.resolve("/", posix.dirname(from), Target).slice(1).toLowerCase();
        found.push({ id: Id, kind: Type.split("/").at(-1), path });
      },
    });
    return found;
  };
  const main = related("").find(({ kind }) => kind === "officeDocument")?.path ?? "";
  if (!parts.has(main)) throw corrupt("a workbook");
  const relations = related(main);
  const partOf = (wanted: string) => parts.get(relations.find(({ kind }) => kind === wanted)?.path ?? "");

  const chosen: { name: string; part: Uint8Array }[] = [];
  let date1904 = false;
  readXml(parts.get(main), {
    open(tag, attributes) {
      const { name = "", state = "visible" } = attributes;
      if (tag === "workbookPr") date1904 ||= /^(1|true)$/.test(attributes.date1904 ?? "");
      if (tag !== "sheet" || (params.sheet === undefined ? state !== "visible" : name !== params.sheet))
        return;
      const id = Object.entries(attributes).find(([key]) => key.endsWith(":id"))?.[1];
      const relation = relations.find((relation) => relation.id === id);
      if (relation?.kind !== "worksheet") return;
      const part = parts.get(relation.path);
      if (!part) throw corrupt("a complete workbook");
      chosen.push({ name, part });
    },
  });
  if (params.sheet !== undefined && chosen.length === 0) {
    throw new PermanentError(
      "missing_sheet",
      `the workbook has no sheet named ${JSON.stringify(params.sheet)}.`,
    );
  }
  const workbook = {
    strings: sharedStrings(partOf("sharedStrings")),
    spell: numberSpeller(partOf("styles"), date1904),
  };
  return chosen.map(({ name, part }) => ({ name, rows: () => rowsOf(name, part, workbook) }));
}
