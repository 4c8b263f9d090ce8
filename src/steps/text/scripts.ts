// Superscripts and subscripts in plain characters: 10⁶ must not become 106, nor a name take in its footnote's number.

/** Unicode's noncharacters, which no document has, mark such text until what stands around it is known. */
export const MARKS = { raised: "\ufdd0", lowered: "\ufdd1", end: "\ufdd2" } as const;

export type Script = "raised" | "lowered";

export const marked = (text: string, script: Script | undefined): string =>
  script && text.trim() ? MARKS[script] + text + MARKS.end : text;

/** Raised letters that are part of their word: 1st, 2ème, Mme, nº. */
const ENDING = /^(?:st|nd|rd|th|i?[eè]me|[eè]re|er|re|me|lle|[aeor]|tm|sm)s?\.?(?!\p{L})/iu;

function spelled(mark: string, text: string, before: string): string {
  const isNumber = /^[-+−–‑]?\d/.test(text);
  if (mark === MARKS.lowered) return isNumber && /\d/.test(before) ? `_${text}` : text;
  const isExponent = /^[-+−–‑]?\p{L}/u.test(text) && /[\p{L}\d)]/u.test(before) && !ENDING.test(text);
  return isNumber || isExponent ? `^${text}` : text;
}

/** Replaces the marks. Markdown's own for emphasis may stand between them and the text around. */
export function spellScripts(text: string): string {
  if (!/[\ufdd0-\ufdd2]/.test(text)) return text;
  return text
    .replace(/([\ufdd0\ufdd1])(?:[^\ufdd0-\ufdd2]*\ufdd2[*~]*\1)+/g, (runs, mark: string) =>
      mark.concat(runs.replace(/[\ufdd0-\ufdd2]/g, "")),
    )
    .replace(
      /([\ufdd0\ufdd1])([^\ufdd0-\ufdd2]*)\ufdd2(?=(\d?))/g,
      (_, mark: string, inner: string, digit: string, at: number, whole: string) => {
        const before = whole.slice(Math.max(0, at - 8), at).replace(/[*~\ufdd2]+$/, "");
        return spelled(mark, inner, before.slice(-1)) + (digit && /\d$/.test(inner) ? " " : "");
      },
    )
    .replace(/[\ufdd0-\ufdd2]/g, "");
}
