// An Office equation (ECMA-376 part 1, 22.1) on one line, as it would be typed: E=mc^2, (a+b)/2.
import { attribute, type Element } from "./xml-edit.js";

interface Term {
  /** Its arguments, each under its element's name, as XML text. */
  parts: [name: string, text: string][];
  /** The characters that its properties choose, such as its brackets. */
  signs: Record<string, string | undefined>;
}

const grouped = (text: string) => (/^([-−]?[\d.]+|\p{L}+|\([^()]*\))$/u.test(text) ? text : `(${text})`);

function typed(name: string, { parts, signs }: Term): string {
  const part = (wanted: string) => parts.find(([each]) => each === wanted)?.[1] ?? "";
  const script = (mark: string, wanted: string) => part(wanted) && mark + grouped(part(wanted));
  const joined = (separator: string) => parts.map(([, text]) => text).join(separator);
  const scripts = script("_", "sub") + script("^", "sup");
  switch (name) {
    case "f":
      return `${grouped(part("num"))}/${grouped(part("den"))}`;
    case "sSup":
    case "sSub":
    case "sSubSup":
      return part("e") + scripts;
    case "sPre":
      return `${scripts} ${part("e")}`;
    case "nary":
      return `${signs.chr ?? "∫"}${scripts} ${part("e")}`;
    case "rad":
      return `${script("^", "deg")}√${grouped(part("e"))}`;
    case "d":
      return (signs.begChr ?? "(") + joined(signs.sepChr ?? "|") + (signs.endChr ?? ")");
    case "acc":
      return part("e") + (signs.chr ?? "\u0302");
    case "limLow":
    case "limUpp":
      return part("e") + script(name === "limLow" ? "_" : "^", "lim");
    default:
      return joined({ func: " ", mr: ", ", m: "; ", eqArr: "; " }[name] ?? "");
  }
}

/** Is told of every element, and attends to those of equations. */
export class Equation {
  readonly #open: Term[] = [];

  open(element: Element): void {
    if (this.#open.length === 0 && element.name !== "oMath") return;
    const owner = this.#open.at(-2);
    if (owner && /^(beg|end|sep)?chr$/i.test(element.name))
      owner.signs[element.name] = attribute(element, "val");
    this.#open.push({ parts: [], signs: {} });
  }

  text(xml: string): void {
    this.#open.at(-1)?.parts.push(["", xml]);
  }

  /** At the end of an equation, its text. */
  close({ name }: Element): string | undefined {
    const term = this.#open.pop();
    if (!term) return undefined;
    const text = name === "del" ? "" : typed(name, term);
    const outer = this.#open.at(-1);
    if (!outer) return text;
    // A fraction that follows a number must not lengthen it: 2 1/2.
    const gap = name === "f" && /\d$/.test(outer.parts.at(-1)?.[1] ?? "") ? " " : "";
    if (text) outer.parts.push([name, gap + text]);
    return undefined;
  }
}
