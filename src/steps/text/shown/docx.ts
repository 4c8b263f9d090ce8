// anydoc drops several things that Word shows, and keeps what Word hides. It is given a copy that has only plain runs.
import type { Entries } from "../zip.js";
import { Equation } from "./equation.js";
import { Fields, isOn } from "./fields.js";
import { isPlain, type Look, shown, Styles } from "./look.js";
import { withMargins } from "./margins.js";
import { symbolOf } from "./symbols.js";
import { attribute, editXml, type Element, escapeXml, partText, UNWRAP, withParts } from "./xml-edit.js";

const SCRIPTS: Record<string, Look["script"]> = { superscript: "raised", subscript: "lowered" };

/** Notes one of a run's properties (ECMA-376 part 1, 17.3.2). */
function note(look: Look, property: Element): void {
  if (property.name === "vanish") look.hidden = isOn(property);
  if (property.name === "vertAlign") look.script = SCRIPTS[attribute(property, "val") ?? ""];
  // Some raise an exponent by hand. In half-points; less than this only adjusts the line.
  if (property.name === "position") look.isLifted = Number(attribute(property, "val")) >= 6;
  if (property.name !== "rFonts") return;
  const font =
    attribute(property, "asciiTheme") ?? attribute(property, "ascii") ?? attribute(property, "hAnsi");
  if (font) look.font = font;
}

function stylesOf(xml: string): Styles {
  const styles = new Styles();
  let style = styles.add("");
  editXml(xml, {
    open(element) {
      const { name, parent } = element;
      if (name === "style") style = styles.add(attribute(element, "styleId") ?? "");
      else if (name === "basedOn") style.parent = attribute(element, "val");
      else if (parent?.name === "rPr" && parent.parent?.name === "style") note(style.look, element);
    },
  });
  return styles;
}

const WRAPPERS = new Set(["sdt", "sdtContent", "customXml", "ruby", "rubyBase"]);
const UNSEEN = new Set(["sdtPr", "sdtEndPr", "customXmlPr", "rubyPr", "rt"]);

/** A paragraph inside another, or the names of all that is edited. */
const SPECIAL =
  /[<:](?:p|sym|vanish|vertAlign|position|sdt|customXml|ruby|noBreakHyphen|fldChar|oMath)[\s/>]|Symbol|dings/i;
const STYLE = /[pr]Style\s[^<>"']*["']([^<>"']*)/g;

/** One story: the body, the notes, a header. In `margin`, page numbers are left out. */
function plainStory(xml: string, styles: Styles, margin: boolean): string {
  const w =
    /xmlns:([\w.-]+)=["'][^"']*\/wordprocessingml\/(?:2006\/)?main["']/.exec(xml)?.[1]?.concat(":") ?? "";
  // Paragraphs and runs nest, in text boxes.
  const paragraphs: Look[] = [];
  const runs: { style?: Look; own: Look; isRuby?: true }[] = [];
  const goneRows = new Set<Element | undefined>();
  const fields = new Fields();
  const equation = new Equation();

  const look = () => ({ ...paragraphs.at(-1), ...runs.at(-1)?.style, ...runs.at(-1)?.own });
  const text = (xml: string) => `<${w}t xml:space="preserve">${xml}</${w}t>`;
  const characters = (chars: string) => text(shown(escapeXml(chars), { ...look(), font: "" }));

  function open(element: Element): void {
    const { name, parent } = element;
    const run = runs.at(-1);
    if (parent?.name === "rPr") {
      if (!run || parent.parent?.name !== "r") return;
      if (name === "rStyle") run.style = styles.look(attribute(element, "val") ?? "");
      else note(run.own, element);
    } else if (name === "r") runs.push({ own: {} });
    else if (name === "p") paragraphs.push({});
    else if (name === "ruby" && run) run.isRuby = true;
    else if (name === "pStyle" && parent?.parent?.name === "p")
      paragraphs.splice(-1, 1, styles.look(attribute(element, "val") ?? ""));
    else if (parent?.name === "trPr" && name === "del") goneRows.add(parent.parent);
    else fields.open(element);
  }

  function close(element: Element, inner: () => string): string | typeof UNWRAP | undefined {
    const { name, prefix } = element;
    const formula = equation.close(element);
    if (name === "p") paragraphs.pop();
    if (name === "r") {
      const isHidden = look().hidden;
      if (runs.pop()?.isRuby) return UNWRAP;
      // A field's marks must stay in pairs.
      return isHidden && !inner().includes("fldChar") ? "" : undefined;
    }
    if (formula !== undefined) return `<${w}r>${text(formula)}</${w}r>`;
    if (name === "oMathPara") return UNWRAP;
    if (prefix !== w) return undefined;
    if (WRAPPERS.has(name)) return UNWRAP;
    if (UNSEEN.has(name) || (name === "tr" && goneRows.has(element))) return "";
    if (name === "noBreakHyphen") return characters("-");
    if (name === "sym")
      return characters(symbolOf(attribute(element, "font"), parseInt(attribute(element, "char") ?? "", 16)));
    const result = fields.close(element);
    return result ? `${element.tag.replace(/\/?>$/, "/>")}${characters(result)}` : undefined;
  }

  return editXml(xml, {
    isPlain: (paragraph) =>
      !margin &&
      !SPECIAL.test(paragraph) &&
      [...paragraph.matchAll(STYLE)].every(([, id = ""]) => isPlain(styles.look(id))),
    open(element) {
      equation.open(element);
      open(element);
    },
    text(xml, { name }) {
      if (name === "instrText") fields.instruct(xml);
      if (name !== "t") return undefined;
      if (margin && fields.isPageNumber) return "";
      const { isLifted, ...own } = look();
      const seen = shown(xml, isLifted && /^[-−]?\d{1,3}$/.test(xml) ? { ...own, script: "raised" } : own);
      equation.text(seen);
      return seen;
    },
    close,
  });
}

function plainParts(parts: Entries): Record<string, string> {
  const styles = stylesOf(partText(parts["word/styles.xml"]));
  const changed: Record<string, string> = {};
  for (const [name, part] of Object.entries(parts)) {
    if (!/^word\/(document\d*|footnotes|endnotes)\.xml$/i.test(name)) continue;
    const xml = partText(part);
    const links = partText(parts[name.replace(/[^/]+$/, "_rels/$&.rels")]);
    const plain = withMargins(plainStory(xml, styles, false), links, (target) =>
      plainStory(partText(parts[`word/${target.replace(/^\/word\//, "")}`]), styles, true),
    );
    if (plain !== xml) changed[name] = plain;
  }
  return changed;
}

export const shownDocx = (bytes: Buffer): Buffer => withParts(bytes, /^word\/.*\.(xml|rels)$/i, plainParts);
