// From a document to what the model learns from: groups of candidates, their features, and which of them are right.
import { candidatesOf } from "#dist/steps/entities/names/learned/candidates.js";
import {
  CLASSES,
  eachRole,
  keyOf,
  spellingFeatures,
  stretchFeatures,
} from "#dist/steps/entities/names/learned/features.js";
import { tokensOf } from "#dist/steps/entities/names/learned/tokens.js";
import { FUNCTION_WORDS, TITLES } from "#dist/steps/entities/names/cues.js";
import { tagBits } from "#dist/steps/learned/words.js";

const [DEMONYM, COUNTRY, GIVEN] = [tagBits("demonym"), tagBits("country"), tagBits("given")];
/** A token is in no name; may be in any; or may be in one of the class Other, which some files do not mark. */
const [OUTSIDE, OPEN, UNCLASSED] = [-1, -2, -3];

const parts = new Map();

/** The features of a spelling in a role are made once. */
function partOf(spelling, role) {
  const key = role + spelling.text;
  if (!parts.has(key)) parts.set(key, Int32Array.from(spellingFeatures(spelling, role)));
  return parts.get(key);
}

/** The gold files differ from each other. Here a name has no article, title or possessive, and "French" is no place. */
function stretchOf(tokens, { start, end, kind }) {
  let first = tokens.findIndex((token) => token.end > start);
  let last = tokens.findLastIndex((token) => token.end > 0 && token.start < end);
  if (first < 0 || last < first) return undefined;
  const at = (index) => tokens[index].spelling;
  while (
    first < last &&
    (!at(first).word || at(first).key === "the" || (kind === "Person" && TITLES.has(at(first).key)))
  )
    first++;
  while (first < last && !at(last).word && !(kind !== "Person" && at(last).key === "'s")) last--;
  if (
    first === last &&
    FUNCTION_WORDS.has(at(first).key) &&
    at(first).shape !== "A" &&
    at(first).key !== "us"
  )
    return undefined;
  const { tags, guess } = at(last);
  const people = (tags & DEMONYM || guess >> 2 === 4) && !(tags & (COUNTRY | GIVEN));
  return { first, last, column: CLASSES.indexOf(kind === "Place" && people ? "Other" : kind) };
}

export function* examplesOf({ text, names, source, partial, open = [], weight = 1 }) {
  const tokens = tokensOf(text);
  const groups = [...candidatesOf(tokens)];
  const possible = new Set(groups.flat().map(({ first, last }) => first * tokens.length + last));

  // For each token: the name that it is in, or whether it is known to be in none.
  const marks = tokens.map(({ start, end, spelling }) =>
    (partial && !(spelling.shape === "x" && spelling.cluster && !FUNCTION_WORDS.has(spelling.key))) ||
    open.some((span) => span.start < end && start < span.end)
      ? OPEN
      : source === "ewt" && spelling.capital
        ? UNCLASSED
        : OUTSIDE,
  );
  for (const name of names) {
    const stretch = stretchOf(tokens, name);
    if (!stretch) continue;
    const { first, last } = stretch;
    if (marks.slice(first, last + 1).some((mark) => mark.column >= 0)) continue;
    marks.fill(possible.has(first * tokens.length + last) ? stretch : OPEN, first, last + 1);
  }

  for (const group of groups) {
    // For each candidate, a bit for each class that the labels allow.
    const allowed = group.map(({ first, last }) => {
      if (marks[first].first === first && marks[first].last === last) return 1 << marks[first].column;
      const within = marks.slice(first, last + 1);
      if (within.every((mark) => mark === OPEN)) return 15;
      return within.every((mark) => mark === UNCLASSED) ? 8 : 0;
    });
    if (allowed.every((bits) => bits === 15)) continue;
    const features = group.map((stretch) => {
      const lists = [Int32Array.from(stretchFeatures(tokens, stretch, keyOf(tokens, stretch)))];
      eachRole(tokens, stretch, (spelling, role) => lists.push(partOf(spelling, role)));
      return lists;
    });
    yield { group, features, allowed, weight, mayBeOutside: (token) => typeof marks[token] === "number" };
  }
}
