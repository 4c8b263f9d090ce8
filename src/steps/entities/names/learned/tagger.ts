// Finds names in English text with the model of models/names.bin. It reads a file twice: what the first reading shows
// of a name counts wherever the name stands.
import { readWeights, scoresOf, type Weights } from "../../../learned/weights.js";
import { tagBits } from "../../../learned/words.js";
import type { Name } from "../../span.js";
import { CALENDAR, LEGAL_FORMS } from "../cues.js";
import { candidatesOf, ENDS_NAME, type Stretch } from "./candidates.js";
import { isCalledCompany } from "./company-context.js";
import { FileEvidence } from "./evidence.js";
import { CLASSES, eachRole, keyOf, spellingFeatures, stretchFeatures } from "./features.js";
import { addTo, type Candidate, type Group, read, sum } from "./reading.js";
import { type Token, tokensOf } from "./tokens.js";

/** Below this, a name is given no class. */
const MIN_CONFIDENCE = 0.5;
/** The cost of running on over a line's end that may have been meant. */
const LOOSE_COST = 2.5;
/** Training hides features at random, and so makes too little of a legal form, or of words such as "subsidiary". */
const COMPANY_GAIN = 2.5;
/** A candidate with no score above this is dropped at once, as nothing in the file could raise it enough. */
const MIN_SCORE = -4.5;
const MIN_SCORE_OF_WORDS = -4;

const DEMONYM = tagBits("demonym");
const GIVEN = tagBits("given");
const LISTED = tagBits("organization", "country", "region", "city");

/** A name has one class within a file, by the vote of its mentions. */
function classed(passages: { tokens: Token[]; names: Candidate[] }[]): Name[][] {
  const votes = new Map<string, number[]>();
  for (const { key, chances } of passages.flatMap(({ names }) => names)) {
    const known = votes.get(key);
    if (known) addTo(known, chances);
    else votes.set(key, [...chances]);
  }
  return passages.map(({ tokens, names }) =>
    names.map(({ first, last, key, chance }) => {
      const [start, end] = [(tokens[first] as Token).start, (tokens[last] as Token).end];
      const shares = votes.get(key) as number[];
      const best = Math.max(...shares);
      const [kind, confidence] = [CLASSES[shares.indexOf(best)], (chance * best) / sum(shares)];
      if (kind === "Other" || confidence < MIN_CONFIDENCE) return { start, end };
      return { start, end, kind, confidence: Math.min(0.999, Math.round(confidence * 1000) / 1000) };
    }),
  );
}

/** Whether it has a legal form, and is not like the end of "Marks and Spencer Plc" or "Bank of Ohio Inc". */
function isWholeCompany(tokens: Token[], { first, last }: Stretch): boolean {
  const at = (index: number) => (tokens[index] as Token).spelling;
  if (last === first || !(ENDS_NAME.has(at(last).key) || at(last).key === "co")) return false;
  const { spelling: before, opens, line } = tokens[first - 1] as Token;
  if (before.capital && line === "prose" && !opens && !(before.tags & DEMONYM) && !CALENDAR.has(before.key))
    return false;
  const { capital, key, tags, rarity } = at(first - 2);
  if (before.key === "of" && key === "bank") return false;
  const person = first > 2 && at(first - 3).capital && at(first - 3).tags & GIVEN;
  const known = person || LEGAL_FORMS.has(key) || (tags & LISTED && rarity === 3);
  return at(first - 1).key !== "and" || !capital || Boolean(known);
}

/** The part of a candidate's scores that its words and its neighbours give one by one. */
function scoresOfWords(weights: Weights, tokens: Token[], stretch: Stretch): number[] {
  let cost = 0;
  for (let index = stretch.first + 1; index <= stretch.last; index++)
    if (tokens[index]?.loose) cost = LOOSE_COST;
  const company = isWholeCompany(tokens, stretch) || isCalledCompany(tokens, stretch);
  const scores = CLASSES.map((kind) => (company && kind === "Organization" ? COMPANY_GAIN : 0) - cost);
  eachRole(tokens, stretch, (spelling, role) => {
    addTo(scores, ((spelling.sums ??= [])[role] ??= scoresOf(weights, spellingFeatures(spelling, role))));
  });
  return scores;
}

function firstReading(weights: Weights, tokens: Token[]): Group[] {
  const groups = [];
  for (const stretches of candidatesOf(tokens)) {
    const candidates: Candidate[] = [];
    for (const stretch of stretches) {
      const scores = scoresOfWords(weights, tokens, stretch);
      if (scores.every((score) => score < MIN_SCORE_OF_WORDS)) continue;
      const key = keyOf(tokens, stretch);
      addTo(scores, scoresOf(weights, stretchFeatures(tokens, stretch, key)));
      if (scores.every((score) => score < MIN_SCORE)) continue;
      candidates.push({ first: stretch.first, last: stretch.last, key, scores, chances: [], chance: 0 });
    }
    if (candidates.length > 0) groups.push({ candidates, names: read(candidates) });
  }
  return groups;
}

/** "Goldman, Sachs & Co" is one firm, though no candidate has a comma in such a place. */
function joinPartners(tokens: Token[], names: Candidate[]): Candidate[] {
  const keyAt = (index: number) => tokens[index]?.spelling.key;
  const joined: Candidate[] = [];
  for (const name of names) {
    const partner = joined.at(-1);
    const goesOn =
      partner?.first === name.first - 2 &&
      keyAt(name.first - 1) === "," &&
      /^\S+ (?:(?:&|and) co(?: inc)?|& .* (?:inc|corp|llp))$/.test(name.key) &&
      // In "Exxon, Merck & Co and Ford", and in "In Boston, Merck & Co", the comma means what it usually does.
      !/^(?:,|in)$/.test(keyAt(partner.first - 1) ?? "") &&
      !((tokens[partner.first] as Token).spelling.tags & LISTED && keyAt(name.last + 1) === "and");
    if (goesOn) joined.pop();
    joined.push(goesOn ? { ...name, first: partner.first, key: `${partner.key} , ${name.key}` } : name);
  }
  return joined;
}

let weights: Weights | undefined;

/** The names in each of one file's texts. */
export function namesByTagger(texts: readonly string[]): Name[][] {
  const evidence = new FileEvidence();
  const passages = texts.map((text) => {
    const tokens = tokensOf(text);
    const groups = firstReading((weights ??= readWeights("names.bin")), tokens);
    evidence.add(tokens, groups);
    return { tokens, groups };
  });
  return classed(
    passages.map(({ tokens, groups }) => {
      const all: Candidate[] = [];
      for (const { candidates, names } of groups) {
        const revised = candidates.filter((candidate) => evidence.revise(tokens, candidate, names));
        all.push(...(revised.length > 0 ? read(candidates) : names));
      }
      return { tokens, names: joinPartners(tokens, all) };
    }),
  );
}
