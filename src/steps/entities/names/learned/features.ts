// What the model sees of a candidate: each of its tokens and neighbours in their role, and the whole.
import { hashPair, hashText } from "../../../learned/hash.js";
import { lookUp } from "../../../learned/words.js";
import type { Stretch } from "./candidates.js";
import { NAME_TAGS, type Spelling } from "./spelling.js";
import type { Token } from "./tokens.js";

/** The columns of the weights. The last is for names of other things, such as products and events. */
export const CLASSES = ["Person", "Organization", "Place", "Other"] as const;

export const ROLES = ["alone", "first", "inside", "last", "before", "before2", "after", "after2"] as const;
export type Role = number;
const [ALONE, FIRST, INSIDE, LAST, BEFORE, BEFORE_2, AFTER, AFTER_2] = [0, 1, 2, 3, 4, 5, 6, 7];

/** The features that follow from a spelling and its role alone, so that their sum can be kept. */
export function spellingFeatures(spelling: Spelling, role: Role): number[] {
  const { key, hash, tags, cluster, nameCluster, guess, capital, cues, rarity, shapeHash: shape } = spelling;
  const member = role <= LAST;
  const features: number[] = [];
  const add = (slot: number, value: number) => {
    const feature = hashPair(slot, value);
    features.push(hashPair(role, feature));
    // What a word says of a name wherever in it it stands.
    if (member && role !== INSIDE) features.push(hashPair(ROLES.length, feature));
  };
  add(0, member ? hash : hashPair(hash, Number(capital)));
  add(1, spelling.sort);
  if (!member) add(2, shape);
  if (cluster) {
    add(3, hashPair(cluster >> 5, Number(capital)));
    add(4, hashPair(cluster >> 2, Number(capital)));
    if (role !== BEFORE_2 && role !== AFTER_2) add(5, cluster);
  }
  if (!member && capital) add(18, hashPair(guess >> 2, Math.min(rarity, 1)));
  if (role === BEFORE_2 || role === AFTER_2 || !spelling.word) return features;
  for (let bit = 0; tags >> bit; bit++) if ((tags >> bit) & 1) add(6, hashPair(bit, Number(capital)));
  for (let bit = 0; cues >> bit; bit++) if ((cues >> bit) & 1) add(7, hashPair(bit, Number(capital)));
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
    add(19, hashPair(shape, Math.min(key.length, 9)));
    // Runs of letters tell something of a word that no list has.
    if (!guess)
      for (let at = 1; at < Math.min(key.length - 3, 8); at++) add(20, hashText(key.slice(at, at + 3)));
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

export function keyOf(tokens: Token[], { first, last }: Stretch): string {
  let key = (tokens[first] as Token).spelling.key;
  for (let index = first + 1; index <= last; index++) key += ` ${(tokens[index] as Token).spelling.key}`;
  return key;
}

const FURTHER = [-5, -4, -3, 3, 4, 5];
const DESCRIBING = new Set([",", "is", "was", "'s", "said"]);
const STYLES = { prose: 0, title: 2, upper: 4 };

/** The features of the candidate as a whole, and of pairs of its neighbours. */
export function stretchFeatures(tokens: Token[], stretch: Stretch, key: string): number[] {
  const { first, last } = stretch;
  const at = (index: number) => ((tokens[index] ?? tokens[0]) as Token).spelling;
  const { line, opens } = tokens[first] as Token;
  const head = at(first);
  const tail = at(last);
  const before = at(first - 1);
  const after = at(last + 1);
  const size = Math.min(last - first, 4);
  const setting = STYLES[line] + Number(opens);
  const features: number[] = [];
  const add = (slot: number, a: number, b = 0, c = 0) =>
    features.push(hashPair(hashPair(hashPair(100 + slot, a), b), c));

  let [sorts, shapes, rarest] = [0, 0, 0];
  for (let index = first; index <= last; index++) {
    const spelling = at(index);
    sorts = hashPair(sorts, spelling.sort);
    shapes = hashPair(shapes, spelling.capital ? spelling.shapeHash : spelling.hash);
    rarest = Math.max(rarest, spelling.rarity);
    if (index === first) continue;
    add(0, at(index - 1).sort, spelling.sort);
    if (line !== "prose") add(1, STYLES[line], spelling.sort, Number(index === last));
    if (spelling.key !== "and" && spelling.key !== "of") continue;
    // Whether both sides could be names by themselves.
    add(2, spelling.hash, at(index - 1).sort, tail.sort);
    add(25, spelling.hash, tail.cue, Math.min(index - first, 2));
    add(3, spelling.hash, at(index - 1).hash);
    add(4, spelling.hash, hashPair(Math.min(index - first, 3), Math.min(last - index, 3)), tail.cue);
  }
  const several = Math.min(size, 1);
  add(5, size);
  add(6, sorts);
  add(7, shapes, STYLES[line]);
  add(8, setting, size, rarest);
  add(9, setting, several, head.sort);
  add(10, setting, several, hashPair(head.guess >> 2, head.rarity));
  add(11, STYLES[line], before.sort, head.sort);
  add(12, STYLES[line], tail.sort, after.sort);
  add(13, before.hash, at(first - 2).hash);
  // What a list goes on with: in "Marks and Spencer Plc", "Marks" is less likely to stand alone.
  if (after.key === "and" || after.key === "&") {
    let end = last + 2;
    while (end < last + 6 && at(end + 1).capital) end++;
    add(26, at(end).cue, tail.cue, several);
  }
  add(14, after.hash, at(last + 2).hash);
  add(15, before.sort, after.sort, several);
  add(16, before.hash, several, rarest);
  add(17, after.hash, several, rarest);
  add(18, before.sort, at(first - 2).sort);
  add(19, after.sort, at(last + 2).sort);
  // The nouns that describe it, as in "Acme, a Dutch brewer" and "chairman of the Acme".
  for (let index = last + 2; index <= last + 6 && DESCRIBING.has(after.key); index++) {
    const { cluster, word, capital } = at(index);
    if (!word) break;
    if (cluster && !capital) add(20, after.hash, cluster);
  }
  // What the words further off are about.
  for (const step of FURTHER) {
    const { cluster, capital } = at(step < 0 ? Math.max(0, first + step) : last + step);
    if (cluster && !capital) add(27, cluster >> 2);
  }
  if (several) {
    add(21, hashText(key));
    add(22, lookUp(key).tags & NAME_TAGS);
    add(23, head.guess >> 2, tail.guess >> 2, Math.min(size, 2));
    add(24, head.sort, tail.sort, Math.min(size, 2));
  }
  return features;
}
