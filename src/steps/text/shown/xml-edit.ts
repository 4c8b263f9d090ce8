// Edits the XML parts of a package in one pass. A parser's tree costs more than the conversion that follows.
import { zipSync } from "fflate";
import { type Entries, entriesOf, entryText } from "../zip.js";

export interface Element {
  /** Without its prefix. */
  name: string;
  /** With its colon. */
  prefix: string;
  tag: string;
  parent?: Element;
}

/** Takes the element's tags away, and leaves what is between them. */
export const UNWRAP = Symbol("unwrap");

export interface Editor {
  /** Is given each paragraph of the body, up to the first end tag of one. If it has nothing to edit, it is passed over. */
  isPlain?(paragraph: string): boolean;
  open?(element: Element): void;
  /** Both are given XML, and return the XML that takes its place, if any does. */
  text?(xml: string, parent: Element): string | undefined;
  close?(element: Element, inner: () => string): string | typeof UNWRAP | undefined;
}

const TAG =
  /<(\/?)([\w.-]+:|)([\w.-]+)(?=[\s/>])[^<>"']*(?:(?:"[^"<]*"|'[^'<]*')[^<>"']*)*>|<!--[^]*?(?:-->|$)|<!\[CDATA\[[^]*?(?:\]\]>|$)/g;

export function editXml(xml: string, editor: Editor): string {
  const pieces: string[] = [];
  const starts: number[] = [];
  let parent: Element | undefined;
  let done = 0;
  const tags = new RegExp(TAG);
  for (let match; (match = tags.exec(xml));) {
    const { 0: tag, 1: slash, 2: prefix = "", 3: name, index } = match;
    if (name === undefined) continue;
    if (editor.isPlain && name === "p" && !slash && !tag.endsWith("/>") && parent?.name === "body") {
      const end = xml.indexOf(`</${prefix}p>`, index);
      if (end < 0) break;
      if (editor.isPlain(xml.slice(tags.lastIndex, end))) {
        tags.lastIndex = end + 1;
        continue;
      }
    }
    if (index > done) {
      const text = xml.slice(done, index);
      pieces.push((parent && editor.text?.(text, parent)) ?? text);
    }
    done = index + tag.length;
    if (!slash) {
      parent = { name, prefix, tag, parent };
      editor.open?.(parent);
      starts.push(pieces.length);
      pieces.push(tag);
      if (!tag.endsWith("/>")) continue;
    }
    const start = starts.pop() ?? 0;
    const change = parent && editor.close?.(parent, () => pieces.slice(start + 1).join(""));
    if (change === UNWRAP) pieces[start] = "";
    else if (change !== undefined) pieces.splice(start, Infinity, change);
    else if (slash) pieces.push(tag);
    parent = parent?.parent;
  }
  return pieces.join("") + xml.slice(done);
}

const ATTRIBUTE = /\s(?:[\w.-]+:)?([\w.-]+)\s*=\s*(?:"([^"]*)"|'([^']*)')/g;

/** Its value as XML, whatever its prefix. */
export function attribute({ tag }: Element, name: string): string | undefined {
  for (const match of tag.matchAll(ATTRIBUTE)) if (match[1] === name) return match[2] ?? match[3];
  return undefined;
}

export const escapeXml = (text: string): string =>
  text.replace(/[<>&]/g, (char) => `&#${char.charCodeAt(0)};`);

const NAMED: Record<string, string> = { lt: "<", gt: ">", amp: "&", quot: '"', apos: "'" };

export const unescapeXml = (xml: string): string =>
  xml.replace(/&(?:#(\d{1,5}|x[\da-f]{1,4})|(\w+));/gi, (whole, code?: string, name?: string) =>
    code ? String.fromCodePoint(Number(`0${code}`)) : (NAMED[name ?? ""] ?? whole),
  );

/** A part's XML. Packages may hold UTF-16 (ECMA-376 part 2, 8.1.4). */
export function partText(part: Uint8Array | undefined): string {
  if (part?.[0] !== 0xff && part?.[0] !== 0xfe) return entryText(part);
  return new TextDecoder(part[0] === 0xff ? "utf-16le" : "utf-16be")
    .decode(part)
    .replace(/^<\?xml[^>]*>/, "");
}

/** The package with the parts that `change` returns in place of its own. `change` gets those that match `names`. */
export function withParts(
  bytes: Buffer,
  names: RegExp,
  change: (parts: Entries) => Record<string, string>,
): Buffer {
  const parts = entriesOf(bytes, names);
  const changed = Object.entries(change(parts)).map(([name, xml]) => [name, Buffer.from(xml)] as const);
  if (changed.length === 0) return bytes;
  const others = entriesOf(bytes, { test: (name) => !names.test(name) && !name.endsWith("/") });
  const entries = { ...others, ...parts, ...Object.fromEntries(changed) };
  const { buffer, byteOffset, length } = zipSync(entries, { level: 0, mtime: "2000-01-02" });
  return Buffer.from(buffer, byteOffset, length);
}
