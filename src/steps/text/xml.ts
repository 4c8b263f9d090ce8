// The text of any XML: a line for each field of a record, and a paragraph for each run of prose.
import { Parser } from "htmlparser2";
import { SaxesParser } from "saxes";
import { PermanentError } from "../../errors.js";
import { decode } from "./decode.js";
import { declaredEncoding, parseHtml } from "./html.js";
import { countUnpacked, enforce, type Reader, type Reading } from "./reading.js";
import { marked, spellScripts } from "./scripts.js";

interface Open {
  name: string;
  attributes: Record<string, string>;
  /** Its content twice: as it reads if it is prose, and as lines if it is only elements. */
  prose: string;
  lines: string;
  hasText: boolean;
  hasChildren: boolean;
  afterChild: boolean;
  afterRecord: boolean;
}

/** Feeds put HTML inside their elements, escaped. */
const HTML = /<\/(p|a|div|span|b|i|em|strong|li|td|h\d)>|<br\s*\/?>/i;
const BASE64 = /^(?:\s*[A-Za-z\d+/]{60}){16}/;

/** An element that has no content says what it has to say in its attributes. */
const attributesOf = ({ attributes }: Open) =>
  Object.entries(attributes)
    .filter(([name, value]) => !/^(xmlns|xsi)\b/.test(name) && value.trim())
    .map(([name, value]) => `${name}: ${value.trim()}`)
    .join(", ");

/** The document's own entities, then HTML's, which its DTD would declare. None is fetched, or expanded twice. */
function entities(own: Map<string, string>, reading: Reading): Record<string, string> {
  const unescaped = (text: string) => {
    let result = "";
    new Parser({ ontext: (more) => (result += more) }).end(text.replaceAll("<", "&lt;"));
    return result;
  };
  const known = new Map<string, string>();
  function get(_: object, name: string): string | undefined {
    const text = known.get(name) ?? unescaped(own.get(name) ?? `&${name};`);
    if (!own.has(name) && text.length > 2) return undefined;
    known.set(name, text);
    countUnpacked(reading, text.length);
    enforce(reading.params, "max_xml_size", (expanded += text.length), "the XML's entities expand too far");
    return text;
  }
  let expanded = 0;
  return new Proxy({}, { get });
}

export const readXml: Reader = (bytes, _type, reading) => {
  enforce(reading.params, "max_xml_size", bytes.length, `the XML has ${bytes.length} bytes`);
  const opened = (name: string, attributes: Open["attributes"]): Open => ({
    name,
    attributes,
    prose: "",
    lines: "",
    hasText: false,
    hasChildren: false,
    afterChild: false,
    afterRecord: false,
  });
  const outer: Open[] = [];
  let open = opened("", {});
  const own = new Map<string, string>();
  const parser = new SaxesParser();
  parser.ENTITIES = entities(own, reading);

  function write(text: string): void {
    if (BASE64.test(text)) {
      reading.unread({
        part: `line ${parser.line}`,
        code: "binary",
        message: "it is encoded data, not text.",
      });
      return;
    }
    open.prose += HTML.test(text)
      ? (parseHtml(text, reading).parts[0]?.text ?? "")
      : text.replace(/\s+/g, " ");
    open.hasText ||= /\S/.test(text);
    open.afterChild = false;
  }

  parser.on("doctype", (doctype) => {
    for (const [, name = "", , text = ""] of doctype.matchAll(/<!ENTITY\s+([^\s%]+)\s+(["'])([^<]*?)\2/g))
      own.set(name, text);
  });
  parser.on("text", write);
  parser.on("cdata", write);
  parser.on("opentag", ({ name, attributes }) => {
    outer.push(open);
    enforce(reading.params, "max_depth", outer.length, "the file's elements nest too deeply");
    open = opened(name.replace(/.*:/, ""), attributes);
  });
  parser.on("closetag", () => {
    const child = open;
    open = outer.pop() ?? open;
    const isRecord = child.hasChildren && !child.hasText;
    const script = /^sup(erscript)?$/.test(child.name) ? "raised" : undefined;
    const inline = isRecord ? ` ${child.lines} ` : marked(child.prose, script) || " ";
    open.prose += (open.afterChild && !script ? " " : "") + inline;
    const line = isRecord ? child.lines : child.hasText ? child.prose : attributesOf(child);
    const isApart = isRecord || line.length > 100;
    if (line) open.lines += (open.lines ? (isApart || open.afterRecord ? "\n\n" : "\n") : "") + line;
    if (line) open.afterRecord = isApart;
    open.hasChildren = open.afterChild = true;
  });
  parser.on("error", () => {
    throw new PermanentError("corrupt", `the XML is not well-formed at line ${parser.line}. Mend the file.`);
  });

  const xml = decode(bytes, declaredEncoding(bytes) ?? reading.params.encoding);
  // Scripts that write XML often leave a blank line above its declaration.
  parser.write(xml.replace(/^(\s+)(<\?xml\s[^>]*>)/, "$2$1")).close();
  const text = spellScripts(open.lines).replace(/ {2,}/g, " ").replace(/^ /gm, "");
  return { parts: [{ text, plain: true }], metadata: {} };
};
