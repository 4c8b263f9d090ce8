// The repeated elements of an XML file, each as a small tree. The rest of the file is never in memory.
import { SaxesParser } from "saxes";
import type { Limit } from "../structured/limits.js";
import { syntaxError, unquoted } from "../structured/line-error.js";

/** An element, or an attribute, whose name then starts with "@". */
export interface XmlNode {
  name: string;
  children: XmlNode[];
  /** All the text inside it, that of its elements too. */
  text: string;
}

export interface XmlRecord extends XmlNode {
  line: number;
}

export const withoutPrefixes = (path: string): string => path.replace(/[^/@]*:/g, "");

/** Only entities that are plain text. One that refers to others could grow without bound, and none is fetched. */
const ENTITY = /<!ENTITY\s+([\w.:-]+)\s+(["'])((?:(?!\2)[^&%<]|&#\d+;|&#x[\da-f]+;){0,200})\2\s*>/gi;

const characterOf = (_: string, number: string) =>
  String.fromCodePoint(Math.min(Number(`0${number}`), 0x10ffff));

/** `record` is an element's name, or the end of its path. A record inside a record is one too. */
export async function* recordsOf(
  pieces: AsyncIterable<string>,
  record: string,
  depth: Limit,
): AsyncIterable<XmlRecord[]> {
  const wanted = record.split("/");
  const parser = new SaxesParser();
  const path: string[] = [];
  /** The open elements from the outermost record inwards, and the records that have begun since that one did. */
  const [open, begun, done] = [[] as XmlNode[], [] as XmlRecord[], [] as XmlRecord[]];
  const isRecord = () =>
    wanted.every((name, index) => {
      const found = path.at(index - wanted.length) ?? "";
      return found === name || withoutPrefixes(found) === name;
    });
  let isAfterElement = false;
  function addText(text: string): void {
    if (open.length > 0) open.at(-1)!.text += text;
    isAfterElement = false;
  }

  parser.on("error", ({ message }) => {
    throw syntaxError(
      parser.line,
      `this is not well-formed XML (${unquoted(message.replace(/^[\d:]+ /, ""))})`,
    );
  });
  parser.on("doctype", (doctype) => {
    for (const [, name = "", , text = ""] of doctype.matchAll(ENTITY))
      parser.ENTITIES[name] = text.replace(/&#(\w+);/g, characterOf);
  });
  parser.on("opentag", ({ name, attributes }) => {
    depth(path.push(name));
    const starts = isRecord();
    if (!starts && open.length === 0) return;
    // Elements that touch, and the words around a line break, are not one word.
    if (isAfterElement || name === "br") addText(" ");
    const children = Object.entries(attributes).flatMap(([key, text]) =>
      /^xmlns(:|$)/.test(key) ? [] : { name: `@${key}`, text, children: [] },
    );
    const node = { name, children, text: "", line: parser.line };
    open.at(-1)?.children.push(node);
    open.push(node);
    if (starts) begun.push(node);
  });
  parser.on("text", addText);
  parser.on("cdata", addText);
  parser.on("closetag", () => {
    path.pop();
    addText(open.pop()?.text ?? "");
    isAfterElement = true;
    if (open.length === 0) for (const each of begun.splice(0)) done.push(each);
  });

  let started = false;
  for await (const piece of pieces) {
    // Templates often leave empty lines before the declaration.
    parser.write(started ? piece : piece.replace(/^(\s+)(<\?xml\s[^>]*>)/, "$2$1"));
    started = true;
    if (done.length >= 500) yield done.splice(0);
  }
  parser.close();
  yield done;
}
