// Which of a workbook's parts is what.
import { posix } from "node:path";
import type { Bytes } from "../../structured/bytes.js";
import { corrupt } from "../../text/reading.js";
import { readXml } from "../xml-events.js";

interface Structure {
  sheets: { name: string; hidden: boolean; path: string; part?: Bytes }[];
  /** Of a kind of part, such as "styles". */
  pathOf: (kind: string) => string;
  date1904: boolean;
  asksToCalculate: boolean;
}

export function structureOf(parts: Map<string, Bytes>): Structure {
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
  const pathOf = (wanted: string) => relations.find(({ kind }) => kind === wanted)?.path ?? "";

  const sheets: Structure["sheets"] = [];
  let [date1904, asksToCalculate] = [false, false];
  readXml(parts.get(main), {
    open(tag, attributes) {
      const { name = "", state = "visible" } = attributes;
      if (tag === "workbookPr") date1904 ||= /^(1|true)$/.test(attributes.date1904 ?? "");
      if (tag === "calcPr") asksToCalculate = /^(1|true)$/.test(attributes.fullCalcOnLoad ?? "");
      if (tag !== "sheet") return;
      const id = Object.entries(attributes).find(([key]) => key.endsWith(":id"))?.[1];
      const relation = relations.find((relation) => relation.id === id);
      if (relation?.kind !== "worksheet") return;
      sheets.push({ name, hidden: state !== "visible", path: relation.path, part: parts.get(relation.path) });
    },
  });
  return { sheets, pathOf, date1904, asksToCalculate };
}
