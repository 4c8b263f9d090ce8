// Hidden text, superscripts and symbol fonts in the other zipped formats, which anydoc reads as ordinary text too.
import { MARKS } from "../scripts.js";
import type { Entries } from "../zip.js";
import { isPlain, type Look, shown, Styles } from "./look.js";
import { attribute, editXml, type Element, partText, withParts } from "./xml-edit.js";

const scriptAt = (offset: number): Look["script"] =>
  offset > 0 ? "raised" : offset < 0 ? "lowered" : undefined;

function editEach(parts: Entries, edit: (xml: string) => string): Record<string, string> {
  const changed: Record<string, string> = {};
  for (const [name, part] of Object.entries(parts)) {
    const xml = partText(part);
    const edited = edit(xml);
    if (edited !== xml) changed[name] = edited;
  }
  return changed;
}

function odfLook(properties: Element): Look {
  const [display, position, font] = ["display", "text-position", "font-name"].map((name) =>
    attribute(properties, name),
  );
  const offset = position?.startsWith("super")
    ? 1
    : position?.startsWith("sub")
      ? -1
      : parseFloat(position ?? "");
  return {
    ...(display && { hidden: display === "none" }),
    ...(position && { script: scriptAt(offset) }),
    // A second declaration of one font gets a number after its name.
    ...(font && { font: font.replace(/(?<! )\d+$/, "") }),
  };
}

function plainOdf(parts: Entries): Record<string, string> {
  const styles = new Styles();
  let style = styles.add("");
  const collect = (element: Element) => {
    if (element.name === "style") {
      const family = attribute(element, "family") ?? "";
      const parent = attribute(element, "parent-style-name");
      style = styles.add(`${family} ${attribute(element, "name") ?? ""}`, parent && `${family} ${parent}`);
    }
    if (element.name === "text-properties" && element.parent?.name === "style") style.look = odfLook(element);
  };
  editXml(partText(parts["styles.xml"]), { open: collect });
  const looks: Look[] = [];
  const isText = ({ name }: Element) => name === "p" || name === "h" || name === "span";
  const xml = partText(parts["content.xml"]);
  const plain = editXml(xml, {
    open(element) {
      collect(element);
      if (!isText(element)) return;
      const isSpan = element.name === "span";
      const own = styles.look(`${isSpan ? "text" : "paragraph"} ${attribute(element, "style-name") ?? ""}`);
      looks.push({ ...(isSpan && looks.at(-1)), ...own });
    },
    text: (text) => shown(text, looks.at(-1) ?? {}),
    close(element) {
      if (isText(element)) looks.pop();
      const { name, parent } = element;
      // A comment's author and time would run on from the word before it.
      if (parent?.name === "annotation" && /^(creator|date|creator-initials)/.test(name)) return " ";
      const isHidden = name === "section" && attribute(element, "display") === "none";
      return isHidden || name === "ruby-text" ? "" : undefined;
    },
  });
  return plain === xml ? {} : { "content.xml": plain };
}

function plainSlide(xml: string): string {
  let look: Look = {};
  let symbolFont: string | undefined;
  return editXml(xml, {
    open(element) {
      const { name, parent } = element;
      if (name === "r" || name === "fld") [look, symbolFont] = [{}, undefined];
      if (name === "rPr") look.script = scriptAt(parseFloat(attribute(element, "baseline") ?? ""));
      if (parent?.name === "rPr" && name === "latin") look.font = attribute(element, "typeface");
      if (parent?.name === "rPr" && name === "sym") symbolFont = attribute(element, "typeface");
    },
    text(text, { name }) {
      if (name !== "t") return undefined;
      const symbols = text.replace(/[\uf020-\uf0ff]+/g, (chars) => shown(chars, { font: symbolFont }));
      return isPlain(look) ? symbols : shown(symbols, look);
    },
  });
}

/** A chapter in another encoding than UTF-8 is left alone. */
const plainChapter = (xml: string) =>
  /<su[bp]\b/.test(xml) && !xml.includes("\ufffd")
    ? xml.replace(/<(\/?)su([bp])(?:\s[^<>]*)?>/g, (tag, slash: string, kind: string) =>
        slash ? MARKS.end + tag : tag + (kind === "p" ? MARKS.raised : MARKS.lowered),
      )
    : xml;

export const shownOdf = (bytes: Buffer): Buffer => withParts(bytes, /^(content|styles)\.xml$/, plainOdf);

export const shownPptx = (bytes: Buffer): Buffer =>
  withParts(bytes, /^ppt\/(slides|notesSlides)\/[^/]*\.xml$/, (parts) => editEach(parts, plainSlide));

export const shownEpub = (bytes: Buffer): Buffer =>
  withParts(bytes, /\.x?html?$/i, (parts) => editEach(parts, plainChapter));
