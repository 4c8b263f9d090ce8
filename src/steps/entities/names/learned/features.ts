// What the model sees of a candidate: each of its tokens and neighbours in their role, and the whole.
import { hashPair, hashText } from "../../../learned/hash.js";
import { lookUp, tagBits } from "../../../learned/words.js";
import * as cues from "../cues.js";
import type { Stretch } from "./candidates.js";
import { isEnglish, type Spelling, type Token } from "./tokens.js";

/** The columns of the weights. The last is for names of other things, such as products and events. */
export const CLASSES = ["Person", "Organization", "Place", "Other"] as const;

export const ROLES = ["alone", "first", "inside", "last", "before", "before2", "after", "after2"] as const;
export type Role = number;
const [ALONE, FIRST, INSIDE, LAST, BEFORE, BEFORE_2, AFTER, AFTER_2] = [0, 1, 2, 3, 4, 5, 6, 7];

const CUES = [
  ...[
    cues.LEGAL_FORMS,
    cues.FUNCTION_WORDS,
    cues.CALENDAR,
    cues.TITLES,
    cues.ORGANIZATION_HEADS,
    cues.TRADES,
  ],
  ...[cues.PLACE_HEADS, cues.PLACE_OPENERS, cues.DIRECTIONS, cues.OTHER_HEADS, cues.PARTICLES],
];
const [COMMON, ENGLISH, RARE] = [tagBits("common"), tagBits("english"), tagBits("rare")];
const NAME_TAGS = tagBits(
  "given",
  "surname",
  "person",
  "country",
  "region",
  "city",
  "place",
  "organization",
  "demonym",
);

const cueOf = ({ key }: Spelling) => CUES.findIndex((set) => set.has(key)) + 1;
const rarityOf = ({ tags }: Spelling) => (tags & COMMON ? 0 : tags & ENGLISH ? 1 : tags & RARE ? 2 : 3);

const sorts = new WeakMap<Spelling, number>();

/** A coarse class of words, for features of several tokens at once. */
function sortOf(spelling: Spelling): number {
  let sort = sorts.get(spelling);
  if (sort !== undefined) return sort;
  const { capital, word, shape, tags, hash, key } = spelling;
  const [cue, listed] = [cueOf(spelling), tags & NAME_TAGS];
  if (!word || cues.FUNCTION_WORDS.has(key)) sort = shape === "X" ? 1 : hash;
  else if (!capital) sort = hashPair(hashText(shape), listed ? 1 : cue);
  else if (shape === "X") sort = 1;
  else if (cue) sort = 100 + cue;
  else
    sort = listed ? 1000 + (listed & -listed) : 200 + Number(isEnglish(spelling)) + (shape === "A" ? 2 : 0);
  sorts.set(spelling, sort);
  return sort;
}

/** The features that follow from a spelling and its role alone, so that their sum can be kept. */
export function spellingFeatures(spelling: Spelling, role: Role): number[] {
  const { key, hash, tags, cluster, nameCluster, guess, capital } = spelling;
  const [shape, rarity, member] = [hashText(spelling.shape), rarityOf(spelling), role <= LAST];
  const features: number[] = [];
  const add = (slot: number, value: number) => {
    const feature = hashPair(slot, value);
    features.push(hashPair(role, feature));
    // What a word says of a name wherever in it it stands.
    if (member && role !== INSIDE) features.push(hashPair(ROLES.length, feature));
  };
  add(0, member ? hash : hashPair(hash, Number(capital)));
  add(1, sortOf(spelling));
  if (!member) add(2, shape);
  if (cluster) {
    add(3, hashPair(cluster >> 5, Number(capital)));
    add(4, hashPair(cluster >> 2, Number(capital)));
    if (role !== BEFORE_2 && role !== AFTER_2) add(5, cluster);
  }
  if (role === BEFORE_2 || role === AFTER_2 || !spelling.word) return features;
  for (let bit = 0; tags >> bit; bit++) if ((tags >> bit) & 1) add(6, hashPair(bit, Number(capital)));
  for (const [index, set] of CUES.entries()) if (set.has(key)) add(7, hashPair(index, Number(capital)));
  add(8, hashPair(hashText(key.slice(-2)), Number(rarity === 3)));
  if (!capital && !member) return features;
  add(9, hashPair(guess, rarity));
  add(10, hashPair(guess >> 2, Number(capital)));
  if (nameCluster) add(11, nameCluster >> 5);
  if (!member) return features;
  if (nameCluster) add(12, nameCluster >> 2);
  add(13, hashPair(shape, rarity));
  if (rarity >= 2) {
    add(14, hashText(key.slice(-3)));
    add(15, hashText(key.slice(-4)));
    add(16, hashText(key.slice(0, 3)));
    add(17, hashText(key.slice(-1)));
  }
  return features;
}

/** Calls `visit` for each token that has a role in a candidate. */
export function eachRole(
  tokens: Token[],
  { first, last }: Stretch,
  visit: (spelling: Spelling, role: Role) => void,
): void {
  const at = (index: number) => (tokens[index] as Token).spelling;
  visit(at(first), first === last ? ALONE : FIRST);
  for (let index = first + 1; index <= last; index++) visit(at(index), index === last ? LAST : INSIDE);
  visit(at(first - 1), BEFORE);
  visit(at(first - 2), BEFORE_2);
  visit(at(last + 1), AFTER);
  visit(at(last + 2), AFTER_2);
}

export const keyOf = (tokens: Token[], { first, last }: Stretch): string =>
  first === last
    ? (tokens[first] as Token).spelling.key
    : tokens
        .slice(first, last + 1)
        .map(({ spelling }) => spelling.key)
        .join(" ");

const STYLES = { prose: 0, title: 2, upper: 4 };

/** The features of the candidate as a whole, and of pairs of its neighbours. */
export function stretchFeatures(tokens: Token[], stretch: Stretch): number[] {
  const { first, last } = stretch;
  const at = (index: number) => (tokens[index] ?? (tokens[0] as Token)).spelling;
  const { line, opens } = tokens[first] as Token;
  const [head, tail, before, after] = [at(first), at(last), at(first - 1), at(last + 1)];
  const [size, setting] = [Math.min(last - first, 4), STYLES[line] + Number(opens)];
  const features: number[] = [];
  const add = (slot: number, a: number, b = 0, c = 0) =>
    features.push(hashPair(hashPair(hashPair(100 + slot, a), b), c));

  let [sorts, shapes, rarest] = [0, 0, 0];
  for (let index = first; index <= last; index++) {
    const spelling = at(index);
    sorts = hashPair(sorts, sortOf(spelling));
    shapes = hashPair(shapes, spelling.capital ? hashText(spelling.shape) : spelling.hash);
    rarest = Math.max(rarest, rarityOf(spelling));
    if (index === first) continue;
    add(0, sortOf(at(index - 1)), sortOf(spelling));
    if (line !== "prose") add(1, STYLES[line], sortOf(spelling), Number(index === last));
    if (spelling.key !== "and" && spelling.key !== "of") continue;
    // Whether both sides could be names by themselves.
    add(2, spelling.hash, sortOf(at(index - 1)), sortOf(tail));
    add(3, spelling.hash, at(index - 1).hash);
    add(4, spelling.hash, hashPair(Math.min(index - first, 3), Math.min(last - index, 3)), cueOf(tail));
  }
  const several = Math.min(size, 1);
  add(5, size);
  add(6, sorts);
  add(7, shapes, STYLES[line]);
  add(8, setting, size, rarest);
  add(9, setting, several, sortOf(head));
  add(10, setting, several, hashPair(head.guess >> 2, rarityOf(head)));
  add(11, STYLES[line], sortOf(before), sortOf(head));
  add(12, STYLES[line], sortOf(tail), sortOf(after));
  add(13, before.hash, at(first - 2).hash);
  add(14, after.hash, at(last + 2).hash);
  add(15, sortOf(before), sortOf(after), several);
  add(16, before.hash, several, rarest);
  add(17, after.hash, several, rarest);
  add(18, sortOf(before), sortOf(at(first - 2)));
  add(19, sortOf(after), sortOf(at(last + 2)));
  // The nouns that describe it, as in "Acme, a Dutch brewer" and "chairman of the Acme".
  for (let index = last + 2; index <= last + 6 && /^(?:,|is|was|'s|said)$/.test(after.key); index++) {
    const { cluster, word, capital } = at(index);
    if (!word) break;
    if (cluster && !capital) add(20, after.hash, cluster);
  }
  if (several) {
    const key = keyOf(tokens, stretch);
    add(21, hashText(key));
    add(22, lookUp(key).tags & NAME_TAGS);
    add(23, head.guess >> 2, tail.guess >> 2, Math.min(size, 2));
    add(24, sortOf(head), sortOf(tail), Math.min(size, 2));
  }
  return features;
}
