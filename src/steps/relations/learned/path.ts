// The words that join two arguments, less the asides, dates and lists that a parser would step over.
import { closingOf } from "./grammar.js";
import type { Pair } from "./pairs.js";
import type { Token } from "./tokens.js";
import { isFiller, mayBeVerb, PREPOSITIONS } from "./word-groups.js";

export interface Path {
  tokens: Token[];
  /** Whether the second argument continues a list. */
  isListed: boolean;
  /** Whether the path starts with "who" or "which", so that it hangs on the first argument, whatever its part. */
  isRelative: boolean;
}

const TIME_PREPOSITIONS = new Set(["in", "on", "from", "to", "THAT", "between", "and", "-"]);
const TITLES = new Set(["ROLE", "MUSICIAN"]);

/** From one index up to another, without fillers, whole brackets, repeats and, unless they are kept, dates. */
export function skeleton(tokens: readonly Token[], from: number, to: number, keepsDates = false): Token[] {
  const kept: Token[] = [];
  for (let at = Math.max(0, from); at < Math.min(to, tokens.length); at++) {
    const token = tokens[at] as Token;
    const { group } = token;
    const closing = group === "(" ? closingOf(tokens, at) : undefined;
    const [last, beforeLast] = [kept.at(-1)?.group, kept.at(-2)?.group];
    if (closing !== undefined && closing < to) at = closing;
    else if (isFiller(group) || group === "N") continue;
    else if (group === "D" && !keepsDates) {
      if (TIME_PREPOSITIONS.has(last ?? "")) kept.pop();
    } else if (group === "L" && last === "," && beforeLast === "L") kept.pop();
    // All that is left of a list's first item.
    else if (joins(token) && PREPOSITIONS.has(last ?? "")) continue;
    else if (group === last && !token.argument) kept[kept.length - 1] = token;
    else kept.push(token);
  }
  return kept;
}

const joins = (token: Token | undefined) => token?.group === "," || token?.group === "and";

/** Drops "X, Y and" from the end, where the second argument is the next of that list. */
function dropListBefore(path: Token[], kind: string): boolean {
  for (let isListed = false; ; isListed = true) {
    let at = path.length - 1;
    while (TITLES.has(path[at]?.group ?? "")) at--;
    if (!joins(path[at])) return isListed;
    while (joins(path[at])) at--;
    if (path[at]?.group !== kind) return isListed;
    path.length = at;
  }
}

/** Drops ", Y and Z" from the start, where the first argument opens that list. */
function dropListAfter(path: Token[], kind: string): void {
  for (let [at, hasAnd] = [0, false]; joins(path[at]); at++) {
    for (; joins(path[at]); at++) hasAnd ||= path[at]?.group === "and";
    if (path[at]?.group !== kind) return;
    if (hasAnd) return void path.splice(0, at + 1);
  }
}

/** Drops ", a maker of pumps," and ", which owns X," between a subject and its verb. */
function dropApposition(path: Token[]): void {
  if (path[0]?.group !== ",") return;
  const end = path.findIndex(
    ({ group }, at) =>
      at > 0 && group === "," && (mayBeVerb(path[at + 1]?.group) || path[at + 1]?.group === "WHO"),
  );
  if (end > 0) path.splice(0, end + 1);
}

export function pathOf({ sentence, first, second, ends: [from, to] }: Pair): Path {
  const tokens = skeleton(sentence.tokens, first + 1, second, to.group === "D");
  const isListed = dropListBefore(tokens, to.group);
  if (first >= 0) {
    dropListAfter(tokens, from.group);
    dropApposition(tokens);
  }
  const relative = tokens.findIndex(({ group }) => group !== ",");
  const isRelative = tokens[relative]?.group === "WHO" || tokens[relative]?.form === "that";
  if (isRelative) tokens.splice(0, relative + 1);
  return {
    tokens: tokens.filter(({ group }, at) => group !== "HAVE" || !mayBeVerb(tokens[at + 1]?.group)),
    isListed,
    isRelative,
  };
}
