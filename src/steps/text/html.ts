import { Parser } from "htmlparser2";
import iconv from "iconv-lite";
import type { Bytes } from "../structured/bytes.js";
import { isoDate } from "./dates.js";
import { decodeInPieces } from "./decode.js";
import { MarkdownWriter } from "./html-markdown.js";
import { joined } from "./pieces.js";
import { enforce, type Reading } from "./reading.js";
import { keywordList } from "./tidy.js";
import type { TextValue } from "./value.js";

export function declaredEncoding(bytes: Bytes): string | undefined {
  const declaration = /<(?:meta|\?xml)\s[^<>]*(?:charset|encoding)\s*=\s*["']?([\w-]+)/i;
  const label = declaration.exec(bytes.subarray(0, 8192).toString("latin1"))?.[1];
  // This matters only for bytes that are not UTF-8, so a claim of Unicode is out of date.
  if (label === undefined || /^utf/i.test(label) || !iconv.encodingExists(label)) return undefined;
  // Browsers read Latin-1 as windows-1252, and so pages that say Latin-1 hold its quotes and dashes.
  return /^(iso-8859-1|latin1|(us-)?ascii)$/i.test(label) ? "windows-1252" : label;
}

/** Each ends where a tag starts, so that no run of text is cut. */
function* betweenTags(pieces: Iterable<string>): Iterable<string> {
  let rest = "";
  for (const piece of pieces) {
    const end = piece.lastIndexOf("<");
    if (end >= 0) yield rest + piece.slice(0, end + 1);
    rest = end >= 0 ? piece.slice(end + 1) : rest + piece;
  }
  yield rest;
}

export function parseHtml(html: string | Iterable<string>, { params }: Reading): TextValue {
  const writer = new MarkdownWriter();
  const meta: [name: string, content: string][] = [];
  let title: string | undefined;
  let inTitle = false;
  let drawings = 0;

  const parser = new Parser(
    {
      onopentag(name, attributes) {
        writer.open(name, attributes);
        enforce(params, "max_depth", writer.depth, "the file's elements nest too deeply");
        const key = attributes.name ?? attributes.property ?? attributes["http-equiv"];
        if (name === "meta" && key && attributes.content) meta.push([key.toLowerCase(), attributes.content]);
        if (name === "html") meta.push(["lang", attributes.lang ?? attributes["xml:lang"] ?? ""]);
        if (name === "svg") drawings++;
        inTitle = name === "title" && title === undefined && drawings === 0;
      },
      ontext(text) {
        if (inTitle) title = (title ?? "") + text;
        writer.write(text);
      },
      onclosetag(name) {
        if (name === "svg") drawings--;
        inTitle = false;
        writer.close();
      },
    },
    { recognizeSelfClosing: true },
  );
  for (const piece of typeof html === "string" ? [html] : betweenTags(html)) parser.write(piece);
  parser.end();

  const all = (...keys: string[]) =>
    keys.flatMap((key) =>
      meta.filter(([name, content]) => name === key && content).map(([, content]) => content),
    );
  const date = (...keys: string[]) =>
    all(...keys)
      .map(isoDate)
      .find(Boolean);
  return {
    parts: [{ text: writer.finish() }],
    metadata: {
      title: title?.trim() || all("dc.title", "dcterms.title", "og:title")[0],
      creators: all("author", "dc.creator", "dcterms.creator", "citation_author"),
      description: all("description", "dc.description", "og:description")[0],
      subjects: all("keywords", "dc.subject").flatMap(keywordList),
      created: date("dcterms.created", "dc.date", "date", "created", "article:published_time"),
      modified: date("dcterms.modified", "last-modified", "changed", "article:modified_time"),
      language: all("lang", "dc.language", "content-language")[0],
    },
  };
}

export async function readHtml(bytes: Bytes, _type: string, reading: Reading): Promise<TextValue> {
  const html = decodeInPieces(bytes, declaredEncoding(bytes) ?? reading.params.encoding);
  const whole = parseHtml(html(), reading);
  if (!reading.params.main_content) return whole;
  const main = (await import("./main-content.js")).mainContent(joined(html()));
  return main === undefined ? whole : { ...whole, parts: parseHtml(main, reading).parts };
}
