// Things that are known by their form.
import { type Span, spanOf } from "./span.js";

export interface Identifier extends Span {
  kind: keyof typeof FORMS;
  /** The same for every way of writing it. */
  canonical: string;
}

interface Form {
  pattern: RegExp;
  /** Undefined if the text only looks like one. */
  canonical: (text: string) => string | undefined;
}

function isbn(text: string): string | undefined {
  const digits = text.replace(/[^\dX]/gi, "");
  const weighted = (some: string, weight: (index: number) => number) =>
    [...some].reduce((sum, digit, index) => sum + (/x/i.test(digit) ? 10 : Number(digit)) * weight(index), 0);
  const stem = digits.length === 10 ? `978${digits.slice(0, 9)}` : digits.slice(0, 12);
  const long = stem + ((10 - (weighted(stem, (index) => (index % 2 ? 3 : 1)) % 10)) % 10);
  const valid = digits.length === 10 ? weighted(digits, (index) => 10 - index) % 11 === 0 : digits === long;
  return valid ? long : undefined;
}

/** Where two overlap, the earlier kind wins. Markdown may have a backslash before an underscore. */
const FORMS = {
  DOI: {
    pattern: /(?:(?:https?:\/\/)?\b(?:dx\.)?doi\.org\/|(?<![\w./-]))10\.\d{4,9}\/[^\s"<>|\]]+/gi,
    canonical: (text) => text.slice(text.indexOf("10.")).toLowerCase(),
  },
  URL: {
    pattern: /(?<![\p{L}\p{N}@.])(?:(?:https?|ftp):\/\/|www\.)[\p{L}\p{N}][^\s"“”<>|\]`]*/giu,
    canonical: (text) => URL.parse(/^www/i.test(text) ? `https://${text}` : text)?.href,
  },
  EmailAddress: {
    pattern:
      /(?<![\p{L}\p{N}])[\p{L}\p{N}](?:[\p{L}\p{M}\p{N}_.%+'-]|\\_){0,63}@(?:[\p{L}\p{N}-]{1,63}\.){1,8}\p{L}{2,24}/gu,
    canonical: (text) => text.toLowerCase(),
  },
  CVE: {
    pattern: /\bCVE[-‐‑–]\d{4}[-‐‑–]\d{4,}\b/gi,
    canonical: (text) => text.toUpperCase().replace(/\W/g, "-"),
  },
  ISBN: {
    pattern: /\b97[89](?:[- ]?\d){10}\b|(?<=\bISBN(?:-10)?:? )\d(?:[- ]?\d){8}[- ]?[\dX]\b/gi,
    canonical: isbn,
  },
} satisfies Record<string, Form>;

const IDENTIFIER_KINDS = Object.keys(FORMS) as Identifier["kind"][];

/** Without the sentence's punctuation, and without a bracket that was opened before it. */
function bare(text: string): string {
  let unopened = text.split(")").length - text.split("(").length;
  let end = text.length;
  while (/[.,;:!?'’*_\\]/.test(text[end - 1] ?? "") || (text[end - 1] === ")" && unopened-- > 0)) end--;
  return text.slice(0, end);
}

/** They may overlap. */
export function findIdentifiers(text: string): Identifier[] {
  return IDENTIFIER_KINDS.flatMap((kind) =>
    [...text.matchAll(FORMS[kind].pattern)].flatMap((match) => {
      const { start } = spanOf(match);
      const written = bare(match[0]);
      const canonical = FORMS[kind].canonical(written.replaceAll("\\", ""));
      return canonical ? [{ kind, start, end: start + written.length, canonical }] : [];
    }),
  );
}
