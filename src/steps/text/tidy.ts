// The same text and metadata, whichever program saved them.
import type { DocumentMetadata } from "./value.js";

/** One kind of line end and of space, and no character that XML results could not carry. */
export function tidyText(text: string): string {
  return (
    text
      .toWellFormed()
      // eslint-disable-next-line no-control-regex -- a terminal's colour codes, as saved in logs
      .replace(/\x1b\[[\d;]*m/g, "")
      .replaceAll("\u00a0", " ")
      .replace(/\r\n?|[\v\f\u0085\u2028\u2029]/g, "\n")
      // eslint-disable-next-line no-control-regex -- control characters are what is being removed
      .replace(/[\0-\x08\x0e-\x1f\x7f-\x9f\ufeff\ufffe\uffff]/g, "")
      .replace(/(?<![ \t])[ \t]+$/gm, "")
      .trim()
  );
}

export const oneLine = (text: string | undefined): string | undefined =>
  tidyText(text ?? "").replace(/\s+/g, " ") || undefined;

function distinct(texts: string[] = []): string[] | undefined {
  const lines = [...new Set(texts.flatMap((text) => oneLine(text) ?? []))];
  return lines.length > 0 ? lines : undefined;
}

/** RFC 5646 2.1.1 gives the letter case. `Intl` would also swap aliases, differently in each ICU release. */
function languageTag(text: string | undefined): string | undefined {
  const tag = oneLine(text)?.split(",", 1)[0]?.replaceAll("_", "-").toLowerCase();
  if (!tag || !/^[a-z]{2,3}(-[a-z\d]{1,8})*$/.test(tag) || tag === "und") return undefined;
  return tag
    .replace(/-[a-z]{2}\b/, (region) => region.toUpperCase())
    .replace(/-[a-z](?=[a-z]{3}\b)/, (script) => script.toUpperCase());
}

/** Leaves out what is blank or malformed, and fixes the order of the keys, since values are hashed. */
export function tidyMetadata(found: DocumentMetadata): DocumentMetadata {
  const metadata: DocumentMetadata = {
    title: oneLine(found.title),
    creators: distinct(found.creators),
    description: oneLine(found.description),
    subjects: distinct(found.subjects),
    created: found.created,
    modified: found.modified,
    language: languageTag(found.language),
    pageCount:
      Number.isSafeInteger(found.pageCount) && Number(found.pageCount) > 0 ? found.pageCount : undefined,
    sender: oneLine(found.sender),
    recipients: distinct(found.recipients),
  };
  return Object.fromEntries(Object.entries(metadata).filter(([, value]) => value !== undefined));
}

export const keywordList = (text: string | undefined): string[] => text?.split(/[,;]/) ?? [];

/** Office programs join authors with semicolons. A comma may be part of one name. */
export const authorList = (text: string | undefined): string[] => text?.split(";") ?? [];
