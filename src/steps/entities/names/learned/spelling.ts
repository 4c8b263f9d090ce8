// What is the same wherever a word is spelt one way. It is worked out once for each process.
import { hashPair, hashText } from "../../../learned/hash.js";
import { lookUp, tagBits, type WordEntry } from "../../../learned/words.js";
import * as cues from "../cues.js";

export interface Spelling extends WordEntry {
  text: string;
  /** In lower case, without full stops. */
  key: string;
  hash: number;
  /** Such as "Xx" for "Acme" and "XxX" for "AcmeTV". A mark is its own shape. */
  shape: string;
  shapeHash: number;
  capital: boolean;
  word: boolean;
  /** A bit for each of CUES that has it, and the number of the first, from 1. */
  cues: number;
  cue: number;
  /** From 0 for a common English word to 3 for one that is none. */
  rarity: number;
  /** A coarse class, for features of several tokens at once. */
  sort: number;
  /** By role, the sums of its weights that the tagger has needed so far. */
  sums: (number[] | undefined)[] | undefined;
}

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
const CUE_BITS = new Map<string, number>();
for (const [bit, set] of CUES.entries())
  for (const key of set) CUE_BITS.set(key, (CUE_BITS.get(key) ?? 0) | (1 << bit));

const RARITIES = [tagBits("common"), tagBits("english"), tagBits("rare")];
export const NAME_TAGS = tagBits(
  ...([
    "given",
    "surname",
    "person",
    "country",
    "region",
    "city",
    "place",
    "organization",
    "demonym",
  ] as const),
);

const MAX_SPELLINGS = 100_000;
const MAX_WORD_CHARS = 64;

const spellings = new Map<string, Spelling>();

export const isEnglish = ({ rarity }: Spelling): boolean => rarity < 2;

function formOf(text: string): Pick<Spelling, "key" | "shape" | "capital" | "word"> {
  if (/^[A-Z]?[a-z]+$/.test(text)) {
    const capital = text < "a";
    return { key: text.toLowerCase(), shape: capital ? "Xx" : "x", capital, word: true };
  }
  const word = /^[\p{L}\p{N}]/u.test(text);
  const plain = text.normalize().replace(/[‘’]/g, "'").replace(/[“”]/g, '"');
  const shape = plain
    .replace(/\p{Ll}+/gu, "x")
    .replace(/\p{Lu}{2,}/gu, ({ length }) => (length > 4 ? "W" : "A"))
    .replace(/(?![AW]$)\p{Lu}/gu, "X")
    .replace(/^[AW]$/, (run) => (plain.length === 1 ? "X" : run))
    .replace(/\d+/g, ({ length }) => (length === 4 ? "y" : "d"))
    .slice(0, 5);
  const key = (word ? plain.replace(/[.\u00AD]/g, "") : plain).toLowerCase();
  return { key, shape, capital: /^(?:al-|d['’]|[eiu]|\d+)?\p{Lu}/u.test(text), word };
}

function sortOf(spelling: Spelling): number {
  const { capital, word, shape, shapeHash, tags, hash, key, cue } = spelling;
  const listed = tags & NAME_TAGS;
  if (shape === "X") return 1;
  if (!word || cues.FUNCTION_WORDS.has(key)) return hash;
  if (!capital) return hashPair(shapeHash, listed ? 1 : cue);
  if (cue) return 100 + cue;
  return listed ? 1000 + (listed & -listed) : 200 + Number(isEnglish(spelling)) + (shape === "A" ? 2 : 0);
}

function describe(text: string): Spelling {
  const { key, shape, capital, word } = formOf(text);
  let entry = lookUp(key);
  if (!entry.tags && !entry.guess && /[^ -~]/.test(key))
    entry = lookUp(key.normalize("NFD").replace(/\p{M}/gu, ""));
  const { tags, cluster, nameCluster, guess } = entry;
  const bits = CUE_BITS.get(key) ?? 0;
  const spelling: Spelling = {
    text,
    key,
    hash: hashText(key),
    shape,
    shapeHash: hashText(shape),
    capital,
    word,
    tags,
    cluster,
    nameCluster,
    guess,
    cues: bits,
    cue: 32 - Math.clz32(bits & -bits),
    rarity: (RARITIES.findIndex((bit) => tags & bit) + 4) % 4,
    sort: 0,
    sums: undefined,
  };
  spelling.sort = sortOf(spelling);
  return spelling;
}

export function spellingOf(written: string): Spelling {
  let spelling = spellings.get(written);
  if (spelling) return spelling;
  // A long word is copied, as a slice would keep its whole text in memory.
  spelling = describe(written.length < 13 ? written : [...written.slice(0, MAX_WORD_CHARS)].join(""));
  if (spellings.size >= MAX_SPELLINGS) spellings.clear();
  if (written.length <= MAX_WORD_CHARS) spellings.set(spelling.text, spelling);
  return spelling;
}
