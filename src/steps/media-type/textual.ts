// Telling text from binary, and one kind of text from another.
import { RDF_TYPES, TYPES } from "./names.js";

const WINDOW_BYTES = 4096;

/** The start of a file as text that is good enough to match ASCII marks against; undefined if it is binary. */
export function openingText(head: Buffer, named: string | undefined): string | undefined {
  const text = head.toString("latin1", 0, WINDOW_BYTES);
  // UTF-16 and UTF-32 put NULs between ASCII letters.
  if (/^(\xff\xfe|\xfe\xff|\0\0\xfe\xff|([\t-~]\0){8}|(\0[\t-~]){8})/.test(text)) {
    return text.replaceAll("\0", "").replace(/^[\xfe\xff]{2}/, "");
  }
  // A tenth of random bytes are such characters. Real text has a stray one at most.
  // eslint-disable-next-line no-control-regex -- control characters are what is being counted
  const control = /[\0-\x08\x0e-\x19\x1c-\x1f]/g;
  const strays = text.length / 50 + (named?.startsWith("text/") ? 2 : 0);
  for (let count = 1; control.test(text); count++) if (count > strays) return undefined;
  return text.replace(/^\xef\xbb\xbf/, "");
}

/** The name of the first element, past any declaration, comment or document type. */
function rootElement(text: string): string | undefined {
  const rest = text.replace(/<\?[^>]*>|<!--[^]*?-->/g, "").trimStart();
  return /^<(?:!doctype\s+)?([a-z][\w:.-]*)[\s>[]/i.exec(rest)?.[1]?.toLowerCase();
}

/** As mail software writes them. A form or a log may well have a line "Received: 3 May". */
const MAIL_HEADER =
  /^(?:received:\s+(?:from\s|by\s|\()[^;]{0,1000};|(?:return-path|message-id):\s*(?:<|\S+@)|delivered-to:.*@|mime-version:\s*1\.0)/im;

/** A typed memo may begin with From, To and Subject too, so this asks for a header that only software writes. */
function isMail(text: string): boolean {
  if (!/^[\w-]+:/.test(text)) return false;
  const headers = text.split(/\r?\n\r?\n/, 1)[0] ?? "";
  return MAIL_HEADER.test(headers);
}

/** The type that the text itself declares, whatever its name. */
export function declaredType(text: string, named: string | undefined): string | undefined {
  if (/^\s*\{\\rtf/.test(text)) return TYPES.rtf;
  if (text.startsWith("%!PS")) return "application/postscript";
  if (isMail(text)) return TYPES.eml;
  if (isMail(text.replace(/^From .*\r?\n/, ""))) return named === TYPES.eml ? named : TYPES.mbox;
  if (/^\s*</.test(text)) {
    const root = rootElement(text);
    if (root === "html") return TYPES.html;
    if (root === "rdf:rdf") return TYPES.rdf;
    if (root === "svg" && named !== TYPES.md && named !== TYPES.html) return TYPES.svg;
  }
  const open = named === undefined || named === TYPES.json;
  if (open && /^\s*(\[\s*)?\{\s*"@context"\s*:/.test(text)) return TYPES.jsonld;
  // Ontologies are published as .owl and .rdf in any syntax.
  if (named === undefined || named === TYPES.rdf) {
    if (/^\s*@(prefix\s+[^\s:]*:|base)\s*</.test(text.replace(/^#.*/gm, ""))) return TYPES.ttl;
  }
  return undefined;
}

/** The best guess for text whose name says nothing. */
export function guessedType(text: string): string {
  if (/^\s*<\?xml\s/.test(text)) return TYPES.xml;
  if (/^\s*<(head|body|meta|title|div|table|h1|p)[\s>]/i.test(text)) return TYPES.html;
  if (/^\{\s*".*\}[ \t]*\r?\n\{/.test(text)) return TYPES.jsonl;
  if (/^\s*(\[\s*)?\{\s*"[^"\n]*"\s*:/.test(text)) return TYPES.json;
  return TYPES.txt;
}

/** Literals may hold any control character, so these are never taken for binary. */
export const DATA_TYPES: readonly string[] = [...RDF_TYPES, TYPES.json, TYPES.jsonl];
