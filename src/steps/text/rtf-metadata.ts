// The \info group of an RTF file.
import iconv from "iconv-lite";
import { isoDate, twoDigits } from "./dates.js";
import { authorList, keywordList } from "./tidy.js";
import type { DocumentMetadata } from "./value.js";

const MAX_INFO_BYTES = 16 * 1024;

/** A run of \'hh bytes; \uN and the character that stands in for it; an escaped mark; any other control word. */
const ESCAPE =
  /((?:\\'[\da-f]{2}[@-[\]-z]?)+)|\\u(-?\d+) ?(?:(?:\\'[\da-f]{2}){1,2}|[^\\])?|\\([\\{}])|\\[a-z]+-?\d* ?/gi;

function unescape(rtf: string, encoding: string): string {
  return rtf.replace(/[\r\n]/g, "").replace(ESCAPE, (_, run?: string, unit?: string, mark?: string) => {
    if (unit) return String.fromCharCode(Number(unit) & 0xffff);
    if (!run) return mark ?? "";
    const latin1 = run.replace(/\\'(..)/g, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)));
    return iconv.decode(Buffer.from(latin1, "latin1"), encoding);
  });
}

export function rtfMetadata(bytes: Buffer): DocumentMetadata {
  const start = bytes.indexOf("{\\info");
  if (start < 0) return {};
  const info = bytes.toString("latin1", start, start + MAX_INFO_BYTES);
  const encoding = `cp${/\\ansicpg(\d+)/.exec(bytes.toString("latin1", 0, 256))?.[1] ?? 1252}`;
  // A field that needs Unicode is written twice, and the Unicode form comes second.
  const group = (word: string) =>
    [...info.matchAll(new RegExp(String.raw`\{\\${word}(?![a-z]) ?((?:[^{}\\]|\\[^])*)\}`, "g"))]
      .slice(0, 2)
      .at(-1)?.[1];
  const text = (word: string) => unescape(group(word) ?? "", encoding);
  const date = (word: string) => {
    const fields = group(word) ?? "";
    const field = (unit: string) => twoDigits(new RegExp(String.raw`\\${unit}(\d+)`).exec(fields)?.[1] ?? 0);
    return isoDate(`${field("yr")}-${field("mo")}-${field("dy")}T${field("hr")}:${field("min")}`);
  };
  return {
    title: text("title"),
    creators: authorList(text("author")),
    description: text("doccomm"),
    subjects: [text("subject"), ...keywordList(text("keywords"))],
    created: date("creatim"),
    modified: date("revtim"),
    pageCount: Number(group("nofpages")),
  };
}
