// Sentences in Markdown text whose lines may be hard-wrapped.
import type { Span } from "../entities/span.js";

const BOUNDARY = new RegExp(
  [
    String.raw`(?<stop>[.!?]["'”’)*_]{0,3}(?:\[\d{1,3}\]){0,6})\s+(?=["'“‘(*_[]{0,3}[\p{Lu}\d])`,
    // A blank line, a cell, a new item or heading, and a new field such as "Subject:".
    String.raw`\n[^\S\n]*\n\s*|\||\n(?=[^\S\n]*(?:[-*+•>]\s|\d{1,3}[.)]\s|#|\p{Lu}[\w-]{1,15}:\s))`,
    // The line's end comes first, or the search would look back from every character.
    String.raw`\n(?<=(?:^|\n)#{1,6} [^\n]{1,300}\n)`,
    // A headline with no blank line under it: one in capitals, or a first line above the opening of a sentence.
    String.raw`\n(?<=(?:^|\n)[^\p{Ll}\n]{0,99}\p{Lu}{2} [^\p{Ll}\n]{4,99}\n)(?=[^\S\n]*[<("“]?\p{Lu}[^\n]{0,60}\p{Ll})`,
    String.raw`\n(?=(?:The|An?|It|There) )(?<=^[^\n]{9,150}\p{L}{4}['’]?\s{0,3}\n)(?<!(?:from|with|into)\s+)`,
  ].join("|"),
  "gu",
);

/** Their full stop never ends a sentence. */
const ABBREVIATION =
  /(?:^|[^\p{L}])(?:\p{Lu}|Mrs?|Ms|Mx|Dr|Prof|Rev|Hon|Sen|Gov|Gen|Col|Maj|Capt|Lt|Sgt|St|Mt|Ft|No|Nos|vs?|c|ca|e\.g|i\.e|Ph\.D|Jan|Feb|Aug|Sept?|Oct|Nov|Dec)$/u;
/** Theirs may, and does if what follows cannot go on with the name. */
const MAY_END = /(?:\b(?:Inc|Corp|Co|Ltd|Bros|Jr|Sr)|\p{Lu}\.\p{Lu})$/u;
const GOES_ON = /^(?:\(|\d|(?:Inc|Corp|Co|Ltd|LLC|Chair\w*|President|CEO|Chief|Vice|Director)\b)/;
const OPENS =
  /^(?:The|It|Its|He|She|They|We|I|In|On|At|An?|This|That|These|His|Her|But|After|Since|However)\b/;

function isBoundary(text: string, at: number, next: number): boolean {
  if (text[at] !== "." || /\n\s*\n/.test(text.slice(at, next))) return true;
  const [before, after] = [text.slice(Math.max(0, at - 8), at), text.slice(next, next + 12)];
  if (MAY_END.test(before)) return /\p{Lu}$/u.test(before) ? OPENS.test(after) : !GOES_ON.test(after);
  return !ABBREVIATION.test(before) || (OPENS.test(after) && !/^[AI]\./.test(after));
}

/** In reading order, each without the white space around it. */
export function sentencesOf(text: string): Span[] {
  const sentences: Span[] = [];
  let from = 0;
  const close = (to: number) => {
    const piece = text.slice(from, to);
    const [start, end] = [from + piece.length - piece.trimStart().length, from + piece.trimEnd().length];
    if (start < end) sentences.push({ start, end });
  };
  for (const { 0: match, index, groups } of text.matchAll(BOUNDARY)) {
    if (groups?.stop && !isBoundary(text, index, index + match.length)) continue;
    close(index + (groups?.stop?.length ?? 0));
    from = index + match.length;
  }
  close(text.length);
  return sentences;
}
