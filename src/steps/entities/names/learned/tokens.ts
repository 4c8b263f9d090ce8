// Words and marks, with what the layout of their lines says of them.
import { tagBits } from "../../../learned/words.js";
import type { Span } from "../../span.js";
import * as cues from "../cues.js";
import { isEnglish, type Spelling, spellingOf } from "./spelling.js";

export interface Token extends Span {
  spelling: Spelling;
  /** How its line uses capitals. */
  line: "prose" | "title" | "upper";
  /** It would have a capital whatever it was. */
  opens: boolean;
  /** It follows a line's end that may have been meant. */
  loose: boolean;
}

/** Stands for the end of a line that was ended on purpose, and for the ends of the text. */
export const BREAK = "¶";

const GIVEN = tagBits("given");
const OPENERS = `${BREAK}.!?:|"“`;

const PART = String.raw`[\p{L}\p{N}][\p{L}\p{M}\p{N}\u00AD]*`;
const JOINT = String.raw`[-&](?=\p{Lu})|['’](?!(?:[sSdmtT]|ll|re|ve)\b)`;
/** Markdown's marks of emphasis are passed over. */
const TOKEN = new RegExp(
  // The first choice is a quick way for the commonest words.
  String.raw`[A-Z]?[a-z]+(?=[ ,.])|(?:\p{Lu}\.){2,}(?:\p{Lu}\b)?|\p{Lu}\.\p{Lu}\b|\d+(?:[.,]\d+)+|${PART}(?:(?:${JOINT})${PART})*|['’][sS]\b|[^\s*_\x60\\]`,
  "gu",
);
/** In lower case even in a title. */
const TITLE_WORDS = cues.wordSet("a an and as at but by for from in into of on or the to with");

function styleOf(tokens: Token[]): Token["line"] {
  let [lower, capitalised, upper, long] = [0, 0, 0, 0];
  for (const { spelling } of tokens) {
    if (spelling.shape === "x") {
      lower++;
      if (!TITLE_WORDS.has(spelling.key) && !cues.PARTICLES.has(spelling.key)) return "prose";
    } else if (spelling.capital && /x/.test(spelling.shape)) capitalised++;
    else if (spelling.capital) [upper, long] = [upper + 1, long + Number(spelling.shape === "W")];
  }
  if (lower + capitalised === 0 && (upper > 1 || long > 0)) return "upper";
  return lower < capitalised ? "title" : "prose";
}

interface Line {
  text: string;
  tokens: Token[];
  style: Token["line"];
}

/** Whether the line at `index` goes on in the next: surely, perhaps or not. */
function wrapOf(lines: Line[], index: number): "wrapped" | "loose" | undefined {
  const [above, line, next] = [lines[index - 1], lines[index] as Line, lines[index + 1]];
  const [last, first] = [line.tokens.at(-1)?.spelling, next?.tokens[0]?.spelling];
  if (!last || !next || !first) return;
  if (/^\s*[#|]/.test(line.text) || /^\s*(?:[#|•]|[-*+] |\d+[.)] )/.test(next.text)) return;
  if (/^(?:[\p{L}-]+ )?[\p{L}-]+:/u.test(next.text.slice(0, 32))) return;
  const stops = /[.!?]$/.test(next.text.slice(-1));
  if ((line.style === "upper") !== (next.style === "upper") && !(line.style === "prose" && stops)) return;
  if (first.shape === "x" || cues.LEGAL_FORMS.has(first.key) || last.text === "&") return "wrapped";
  if (last.shape === "x" && TITLE_WORDS.has(last.key)) return "wrapped";
  // "Treasury Secretary Paul" has yet to give a surname.
  const titled = cues.TITLES.has(line.tokens.at(-2)?.spelling.key ?? "") && last.tags & GIVEN;
  if (titled && next.style === "prose" && !isEnglish(first) && !cues.FUNCTION_WORDS.has(first.key))
    return "wrapped";

  // A line was wrapped if the next word would hardly have fitted.
  const width = Math.max(above?.text.length ?? 0, next.text.length);
  const full = line.text.length + first.text.length + 1 >= 0.8 * width;
  const long = full && line.text.length >= 40;
  if (line.style === "prose") {
    const goesOn = stops || next.tokens.some(({ spelling }) => spelling.shape === "x");
    if (full) return long || goesOn ? "wrapped" : "loose";
    return last.capital && goesOn ? "wrapped" : undefined;
  }
  if (long && (line.style === "upper" || above?.style === "prose")) return "wrapped";
  return long || (next.style === "prose" && (full || line.tokens.length <= 2)) ? "loose" : undefined;
}

/** Whether the full stop after this word is part of it. */
function keepsStop({ key, shape, capital }: Spelling, text: string, after: number): boolean {
  if (!capital) return false;
  if (shape === "X" || cues.ABBREVIATIONS.has(key)) return true;
  if (!cues.LEGAL_FORMS.has(key) && !/^(?:jr|sr|bros)$/.test(key)) return false;
  return /^\s*(?:[\p{Ll},&('’<]|(?:Inc|Ltd|Chairman|President|Chief|CEO)\b)/u.test(
    text.slice(after, after + 12),
  );
}

function lineOf(text: string, offset: number, whole: string): Line {
  const tokens: Token[] = [];
  const headingEnd = /^\*\*[^*]{1,80}\*\* /.exec(text)?.[0].length;
  for (let match; (match = TOKEN.exec(text));) {
    const written = match[0];
    const start = offset + match.index;
    const before = tokens.at(-1);
    if (written === "." && before?.end === start && keepsStop(before.spelling, whole, start + 1)) continue;
    // The marks of a quoted mail.
    if (written === ">" && !before) continue;
    const spelling = spellingOf(written);
    // "**Maria** Maria was" opens with a heading, and "**Acme** Corp" does not.
    const endsHeading = before && match.index === headingEnd && spelling.capital;
    if (endsHeading && !cues.LEGAL_FORMS.has(spelling.key))
      tokens.push({ ...before, spelling: spellingOf(BREAK) });
    tokens.push({ start, end: start + written.length, spelling, line: "prose", opens: false, loose: false });
  }
  const style = styleOf(tokens);
  for (const token of tokens) token.line = style;
  return { text: text.trimEnd(), tokens, style };
}

/** There are two breaks at each end, so that every word has two neighbours on both sides. */
export function tokensOf(text: string): Token[] {
  let offset = 0;
  const lines = text
    .split("\n")
    .map((line) => lineOf(line, (offset += line.length + 1) - line.length - 1, text));
  const spelling = spellingOf(BREAK);
  const pause: Token = { start: 0, end: 0, spelling, line: "prose", opens: false, loose: false };
  const tokens = [pause, pause];
  for (const [index, line] of lines.entries()) {
    const next = lines[index + 1];
    for (const token of line.tokens) tokens.push(token);
    const wrap = wrapOf(lines, index);
    if (!wrap && line.tokens.length > 0) tokens.push(pause);
    if (wrap === "loose") (next?.tokens[0] as Token).loose = true;
    // A short line of prose can be all names.
    if (wrap === "wrapped" && next && next.style !== line.style) {
      for (const token of [...line.tokens, ...next.tokens]) token.line = "prose";
      next.style = "prose";
    }
  }
  tokens.push(pause);

  let opens = true;
  for (const token of tokens) {
    token.opens = opens;
    const { word, text: mark } = token.spelling;
    opens = !word && (opens || OPENERS.includes(mark));
  }
  return tokens;
}
