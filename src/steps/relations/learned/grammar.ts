// The little that can be told of a sentence's grammar without a parser.
import type { Token } from "./tokens.js";
import { isFiller, mayBeVerb, PREPOSITIONS } from "./word-groups.js";

/** How far to look around a token. It keeps the work linear in a sentence that never ends. */
const REACH = 14;

const MODIFIERS = new Set(["N", "ROLE", "MUSICIAN", "BAND", "FOUNDER", "TOWN"]);

/** The group that the noun phrase at this index hangs on, such as a preposition or a verb; "^" at the start. */
export function governorOf(tokens: readonly Token[], index: number): string {
  for (let at = index - 1; at >= Math.max(0, index - REACH); at--) {
    const { group, argument } = tokens[at] as Token;
    if (isFiller(group) || MODIFIERS.has(group)) continue;
    // "Acme chairman Peter Hall", "Oslo-based Acme", "Norway's Acme"
    if (group === "'s" || (group === "BASED" && tokens[at - 1]?.group === "L")) continue;
    if (argument && argument.kind !== "D" && (at < index - 1 || argument.kind !== "L")) continue;
    return group;
  }
  return index > REACH ? "w" : "^";
}

/** The index of the bracket that closes the one at this index, if it is near. */
export function closingOf(tokens: readonly Token[], index: number): number | undefined {
  for (let [at, depth] = [index, 0]; at < Math.min(tokens.length, index + 3 * REACH); at++) {
    const { group } = tokens[at] as Token;
    depth += group === "(" ? 1 : group === ")" ? -1 : 0;
    if (depth === 0) return at;
  }
  return undefined;
}

/** The index of the bracket that the token at this index stands in, if any. */
export function openingOf(tokens: readonly Token[], index: number): number | undefined {
  for (let [at, depth] = [index - 1, 0]; at >= Math.max(0, index - 3 * REACH); at--) {
    const { group } = tokens[at] as Token;
    depth += group === "(" ? 1 : group === ")" ? -1 : 0;
    if (depth === 1) return at;
  }
  return undefined;
}

/** The index of the token after this one, past an aside in brackets. */
export const nextAfter = (tokens: readonly Token[], index: number): number =>
  (tokens[index + 1]?.group === "(" ? (closingOf(tokens, index + 1) ?? index) : index) + 1;

const CLAUSE_OPENERS = new Set(["^", ",", ";", ":", "-", "THAT", "SAY", "D", "L", ")"]);

/** Whether the argument at this index seems to be the subject of a clause. */
export function isSubject(tokens: readonly Token[], index: number): boolean {
  const { argument } = tokens[index] as Token;
  const next = tokens[nextAfter(tokens, index)]?.group ?? "$";
  if (next === "'s" || (argument?.kind !== "P" && (next === "ROLE" || next === "P"))) return false;
  const governor = governorOf(tokens, index);
  if (governor === "^" || governor === "SAY" || governor === "THAT") return true;
  if (PREPOSITIONS.has(governor)) return false;
  return (CLAUSE_OPENERS.has(governor) || governor === "and") && (mayBeVerb(next) || next === "w")
    ? true
    : governor === "," && next === "," && !tokens.slice(Math.max(0, index - REACH), index).some(isClause);
}

const isClause = ({ group }: Token) => mayBeVerb(group) || group === "P" || group === "O";
