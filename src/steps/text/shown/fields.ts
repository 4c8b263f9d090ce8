// Word's fields (ECMA-376 part 1, 17.16). Most store the text that they show, but not these.
import { symbolOf } from "./symbols.js";
import { attribute, type Element, unescapeXml } from "./xml-edit.js";

export const isOn = (flag: Element): boolean => !/^(0|false|off)$/.test(attribute(flag, "val") ?? "");

interface Field {
  instruction: string;
  hasResult?: true;
  /** A check box's state, or the index of a list's choice. */
  value?: number;
  choices: string[];
}

function resultOf({ instruction, value = 0, choices, hasResult }: Field): string | undefined {
  if (/^\s*FORMCHECKBOX/i.test(instruction)) return value ? "☒" : "☐";
  if (hasResult) return undefined;
  const [, code] = /^\s*SYMBOL\s+(\w+)/i.exec(instruction) ?? [];
  return code ? symbolOf(/\\f\s*"([^"]*)"/.exec(instruction)?.[1], Number(code)) : choices[value];
}

export class Fields {
  readonly #open: Field[] = [];

  get isPageNumber(): boolean {
    return /^\s*(PAGE|NUMPAGES|SECTIONPAGES)\b/i.test(this.#open.at(-1)?.instruction ?? "");
  }

  open(element: Element): void {
    const { name, parent } = element;
    if (name === "fldSimple" || (name === "fldChar" && attribute(element, "fldCharType") === "begin"))
      this.#open.push({ instruction: attribute(element, "instr") ?? "", choices: [] });
    const field = this.#open.at(-1);
    if (!field) return;
    if (name === "t") field.hasResult = true;
    if (name === "listEntry") field.choices.push(unescapeXml(attribute(element, "val") ?? ""));
    if (parent?.name !== "checkBox" && parent?.name !== "ddList") return;
    const value = parent.name === "ddList" ? Number(attribute(element, "val")) : Number(isOn(element));
    if (name === "checked" || name === "result") field.value = value;
    if (name === "default") field.value ??= value;
  }

  instruct(xml: string): void {
    const field = this.#open.at(-1);
    if (field) field.instruction += unescapeXml(xml);
  }

  /** If the element ends a field that stores no text, the text that it shows. */
  close(element: Element): string | undefined {
    if (element.name === "fldSimple") this.#open.pop();
    if (element.name !== "fldChar" || attribute(element, "fldCharType") !== "end") return undefined;
    const field = this.#open.pop();
    return field && resultOf(field);
  }
}
