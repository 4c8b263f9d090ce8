// Whether a text opens like an article of reference, and on what. Only such a text may leave its subject unsaid.
import { nextAfter } from "./grammar.js";
import type { Argument, Sentence, Token } from "./tokens.js";
import { isFiller, PREPOSITIONS } from "./word-groups.js";

export interface Article {
  /** Left out if the article is about anything but a person or an organisation. */
  topic?: Argument;
}

/** A title or two may stand above the opening. */
const MAX_TITLE_TOKENS = 6;
const NOT_A_NAME =
  /^(?:this|these|that|it|there|here|he|she|they|we|i|you|my|our|your|attached|enclosed|below|what|who|which|how|why|if|however|currently|also|today|so|yes|no)$/;

/** Reads "Ann Lee (born 1950)" and "Ann Lee (1850–1920)". */
function bearerOfDates(tokens: Token[]): Argument | undefined {
  const bracket = tokens.findIndex(({ group }) => group === "(");
  const name = tokens.slice(0, Math.max(0, bracket));
  if (!name.every(({ group }) => isFiller(group) || ["P", "N", "ROLE"].includes(group))) return undefined;
  const aside = tokens.slice(bracket, nextAfter(tokens, bracket - 1)).map(({ group }) => group);
  return /BORN D|D .*- D/.test(aside.join(" "))
    ? name.find(({ group }) => group === "P")?.argument
    : undefined;
}

/** Reads "NAME (aside), aside, is a …". */
function openingOf({ text, tokens }: Sentence): Article | undefined {
  const living = bearerOfDates(tokens);
  if (living) return { topic: living };
  const head: Token[] = [];
  let at = tokens[0]?.group === "(" ? nextAfter(tokens, -1) : 0;
  for (; at < tokens.length && tokens[at]?.group !== "BE"; at = nextAfter(tokens, at))
    head.push(tokens[at] as Token);
  const rest = tokens.slice(at + 1, at + 4);
  if (!/^(?:is|was|are|were)$/.test(tokens[at]?.form ?? "") || PREPOSITIONS.has(rest[0]?.group ?? ""))
    return undefined;
  if (!rest.some(({ group, form }) => group === "the" || form === "one" || group === "N")) return undefined;

  const comma = head.findIndex(({ group, form }) => group === "," || form === "or");
  const name = comma < 0 ? head : head.slice(0, comma);
  const isLower = ({ start, end }: Token) => end - start > 3 && /^\p{Ll}/u.test(text.charAt(start));
  if (name.length === 0 || name.length > 12 || name.filter(isLower).length > 1) return undefined;
  if (NOT_A_NAME.test(name[0]?.form ?? "")) return undefined;

  const first = name.findIndex(({ group }) => group === "P" || group === "O");
  const last = name.findLast(({ group }) => group === "P")?.argument;
  const isBare = first >= 0 && name.slice(0, first).every(({ group }) => isFiller(group) || group === "ROLE");
  const isWhole = name.slice(first + 1).every((token) => token.group !== "'s" && !isLower(token));
  const topic = name[first]?.argument;
  return { topic: isBare && isWhole && (topic?.kind === "P" || !last) ? topic : undefined };
}

export function articleOf(sentences: readonly Sentence[]): Article | undefined {
  const [first, second] = sentences;
  if (!first || !second) return undefined;
  const opening = openingOf(first);
  if (opening || first.tokens.length > MAX_TITLE_TOKENS) return opening;
  // A title counts only if the opening repeats it: "Dear Ann" and "Minutes" are none.
  const words = ({ tokens }: Sentence) => tokens.map(({ argument, form }) => argument?.key ?? form);
  const repeated = words(second);
  const isCutShort =
    first.chunk === second.chunk &&
    !/\n/.test(first.text.slice(first.tokens.at(-1)?.end, second.tokens[0]?.start));
  if (isCutShort) return openingOf({ ...first, tokens: [...first.tokens, ...second.tokens] });
  return words(first).every((word) => repeated.includes(word)) ? openingOf(second) : undefined;
}
