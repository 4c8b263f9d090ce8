// What the model is told of a pair. A change here calls for `npm run train`.
import { lookUp } from "../../learned/words.js";
import { hasTag } from "./lexicon.js";
import { closingOf, governorOf, isSubject, nextAfter, openingOf } from "./grammar.js";
import type { Pair } from "./pairs.js";
import { pathOf, skeleton } from "./path.js";
import type { ArgumentToken, Token } from "./tokens.js";
import { isCue, mayBeVerb, PREPOSITIONS } from "./word-groups.js";

const groups = (tokens: readonly Token[]) => tokens.map(({ group }) => group).join(" ");
const forms = (tokens: readonly Token[]) => tokens.map(({ form }) => form).join(" ");
const bucket = (count: number) => (count < 4 ? count : Math.floor(Math.log2(count)) + 2);

const wordsOf = ({ argument: { value } }: ArgumentToken): string[] =>
  value && "label" in value ? value.label.toLowerCase().split(" ", 8) : [];

const INSTITUTION =
  /^(?:university|college|school|academy|institute|conservatory|party|club|fc|f\.c\.?|united|team|band|society|council|committee|assembly|parliament|house|senate|congress|army|navy|force|records|league|church|county|province|district|river|lake|island|street|exchange|court|ministry|department|commission|government|capital|ventures|partners)$/;

/** What a name says of its bearer. The name itself is left out: the model is to read, not to remember. */
function natureOf(token: ArgumentToken): string {
  const { kind, value } = token.argument;
  if (value && "literal" in value) return `D${value.literal.length}`;
  const words = wordsOf(token);
  const listed =
    kind === "L" && (["country", "region", "city"] as const).find((tag) => hasTag(words.join(" "), tag));
  return kind + (listed || (kind !== "P" && words.findLast((word) => INSTITUTION.test(word))) || "");
}

/** Where the second argument stands in a bracket after the first, as in "Ann Lee (Oslo, 1850 – Bergen, 1920)". */
function bracketFeatures({ sentence: { tokens }, first, second, ends }: Pair): string[] {
  const opening = openingOf(tokens, second);
  if (opening === undefined) return [];
  if (opening < first) return ["both in bracket"];
  const gap = skeleton(tokens, first + 1, opening);
  const owner =
    gap.length === 0 ? "own" : gap.some(({ group }) => group === "P" || mayBeVerb(group)) ? "other" : "near";
  const marks = (from: number, to: number) =>
    groups(tokens.slice(from, to).filter(({ group }) => ["D", "-", "BORN", "DIED"].includes(group)));
  const closing = closingOf(tokens, opening) ?? second + 6;
  const [before, after] = [marks(opening, second), marks(second + 1, closing)];
  const at = `bracket ${owner} ${ends[1].group}`;
  const opens = first >= 0 && governorOf(tokens, first) === "^";
  return [
    at,
    `${at} after ${before}`,
    `${at} between ${before} / ${after}`,
    `${at} opens ${opens} ${before}`,
    `${at} last ${before.split(" ").at(-1)}`,
    `${at} then ${tokens[closing + 1]?.group} ${before}`,
    `${at} sides ${before.includes("D")} ${after.includes("D")} ${before.includes("-")} ${after.includes("-")}`,
  ];
}

export function featuresOf(pair: Pair): string[] {
  const { sentence, first, second, ends } = pair;
  const { tokens } = sentence;
  const [from, to] = ends;
  const { tokens: path, isListed, isRelative } = pathOf(pair);
  const between = tokens.slice(first + 1, second);
  const isImplied = first < 0;

  const governor = isImplied ? "topic" : governorOf(tokens, first);
  const stance = isImplied ? "topic" : isRelative || isSubject(tokens, first) ? "subject" : "other";
  const others = (kind: string) =>
    Math.min(
      2,
      path.filter(({ group, argument }) => group === kind && argument?.key !== from.argument.key).length,
    );
  const isInterrupted = between.some(
    ({ group, argument }, at) =>
      group === from.group && argument?.key !== from.argument.key && isSubject(tokens, first + 1 + at),
  );
  /** How free the way is from the first argument to whatever stands before the second. */
  const way = `${stance} ${Math.min(1, others(from.group))} ${isInterrupted}`;
  const before = isImplied ? [] : skeleton(tokens, first - 8, first).slice(-2);
  const nextAt = nextAfter(tokens, second);
  const next = tokens[nextAt]?.group ?? "$";
  const after = skeleton(tokens, nextAt, nextAt + 8).slice(0, 3);
  const whole = path.length <= 8 ? `${isImplied ? "topic " : ""}${groups(path)}` : "long";
  const tail = groups(path.slice(-2));
  const [fromNature, toNature] = [natureOf(from), natureOf(to)];
  const lastCueAt = path.findLastIndex(({ group }) => isCue(group));
  const lastCue = path[lastCueAt];
  const verb = path.findLast(({ group }) => mayBeVerb(group) || group === "BORN");
  const lead = tokens.slice(Math.max(0, first - 10), Math.max(0, first));
  const earlier = lead.findLast(({ group }) => mayBeVerb(group) || /^(?:SELL|BUY|PURCHASE)$/.test(group));
  const isPlanned = lead.some(({ group }) => group === "MAY" || group === "NOT");
  const link = PREPOSITIONS.has(path.at(-1)?.group ?? "") ? path.at(-1)?.group : "";

  const features = [
    "bias",
    ...bracketFeatures(pair),
    `first in bracket ${!isImplied && openingOf(tokens, first) !== undefined}`,
    `verb ${verb?.group} ${link} ${way}`,
    `earlier ${earlier?.group} ${link}`,
    `earlier path ${earlier?.group} ${whole}`,
    `planned ${isPlanned} ${link}`,
    `verb word ${verb?.form} ${link}`,
    `verb cue ${verb?.group} ${lastCue?.group} ${stance}`,
    `way ${way}`,
    `governor ${governor} ${isRelative}`,
    `by ${from.argument.by} ${to.argument.by}`,
    `apart ${bucket(between.length)} ${isImplied}`,
    `steps ${bucket(path.length)} ${isImplied}`,
    `others ${others(from.group)} ${others(to.group)}`,
    `verbs ${Math.min(3, path.filter(({ group }) => mayBeVerb(group)).length)} ${stance}`,
    `listed ${isListed} ${mayBeVerb(next)}`,
    `next ${next}`,
    `next word ${tokens[nextAt]?.form}`,
    `second is subject ${isSubject(tokens, second)}`,
    `first nature ${fromNature}`,
    `second nature ${toNature}`,
    `natures ${fromNature} ${toNature} ${path.length < 2 ? whole : ""}`,
    `nature way ${toNature} ${way}`,
    `nature link ${toNature} ${link}`,
    `path ${whole}`,
    `path stance ${whole} ${stance}`,
    `path governor ${whole} ${isRelative || governor}`,
    `path next ${whole} ${next}`,
    `path kinds ${whole} ${to.group} ${isListed}`,
    `path before ${whole} ${groups(before.slice(-1))}`,
    `path before two ${whole} ${groups(before)}`,
    `path after ${whole} ${groups(after.slice(0, 1))}`,
    `path after two ${whole} ${groups(after.slice(0, 2))}`,
    `path after three ${whole} ${groups(after)}`,
    `tail next ${tail} ${next}`,
    `tail after ${tail} ${groups(after.slice(0, 2))}`,
    `head tail ${groups(path.slice(0, 2))} ${tail} ${stance}`,
    `cue ${lastCue?.group} ${link}`,
    `cue way ${lastCue?.group} ${link} ${way}`,
    `cue word ${lastCue?.form} ${link}`,
    `cue nature ${lastCue?.group} ${toNature}`,
    `cue steps ${lastCue?.group} ${bucket(path.length - lastCueAt)}`,
    `from cue ${groups(path.slice(Math.max(0, lastCueAt)).slice(0, 6))}`,
    `word before ${isImplied ? "" : tokens[first - 1]?.form}`,
    `word after ${isImplied ? "" : tokens[first + 1]?.form}`,
  ];
  if (path.length <= 6)
    features.push(`path words ${forms(path)}`, `path words stance ${forms(path)} ${stance}`);
  if (between.length <= 6 && !isImplied)
    features.push(`between ${forms(between)}`, `shape ${groups(between)} ${next}`);
  for (let size = 1; size <= Math.min(4, path.length); size++) {
    const [start, end] = [path.slice(0, size), path.slice(-size)];
    features.push(`start ${groups(start)} ${stance}`, `end ${groups(end)}`, `end way ${groups(end)} ${way}`);
    if (size < 4) features.push(`end words ${forms(end)}`, `last words ${forms(between.slice(-size))}`);
  }
  const reach = path.length <= 4 ? "near" : "far";
  for (const [at, { group, form }] of path.entries()) {
    features.push(`has ${group} ${reach}`, `has two ${group} ${path[at + 1]?.group}`);
    if (isCue(group)) features.push(`has cue ${group} ${way}`, `has word ${form}`);
  }
  for (const { form, group } of between.slice(-6))
    if (group === "w" || group === "V") features.push(`word ${form}`, `cluster ${lookUp(form).cluster >> 2}`);
  for (const { group } of before) features.push(`before ${group} ${reach}`);
  for (const { group } of after) features.push(`after ${group} ${reach}`);
  for (const { form } of tokens.slice(nextAt, nextAt + 3)) features.push(`follows ${form} ${to.group}`);
  if (from.group === to.group) {
    const [ours, theirs] = [wordsOf(from), wordsOf(to)];
    const at = from.group === "P" ? -1 : 0;
    const isShared = ours.length > 0 && ours.at(at) === theirs.at(at);
    features.push(`shared ${isShared}`, `shared cue ${isShared} ${lastCue?.group}`);
  }
  return [...new Set(features)];
}
