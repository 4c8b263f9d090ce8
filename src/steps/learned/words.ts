// What is known of each word, from models/words.bin. The file is searched as it is, so opening it costs next to nothing.
import { readFileSync } from "node:fs";
import { hashText } from "./hash.js";
import { modelUrl } from "./weights.js";

/** What the word lists say. `common`, `english` and `rare` are ever larger lists of words in lower case. */
export const WORD_TAGS = [
  ...["common", "english", "rare", "given", "surname", "person", "country", "region", "city", "place"],
  ...["organization", "demonym", "verb", "past", "adjective", "adverb"],
] as const;

export type WordTag = (typeof WORD_TAGS)[number];

export interface WordEntry {
  /** A bit for each of WORD_TAGS. */
  tags: number;
  /** From 1 to 2047, or 0 for none. Like words share `cluster >> 2`, and less like ones `cluster >> 5`. */
  cluster: number;
  /** The same, of the word with a capital. */
  nameCluster: number;
  /** What a large model takes the word with a capital for, and how surely; 0 if it was not asked. */
  guess: number;
}

const RECORD_BYTES = 11;
const UNKNOWN: WordEntry = { tags: 0, cluster: 0, nameCluster: 0, guess: 0 };

let table: DataView | undefined;

export const tagBits = (...tags: WordTag[]): number =>
  tags.reduce((bits, tag) => bits | (1 << WORD_TAGS.indexOf(tag)), 0);

/** Of a word or a phrase, in lower case and without full stops. */
export function lookUp(key: string): WordEntry {
  if (!table) {
    const { buffer, byteOffset, length } = readFileSync(modelUrl("words.bin"));
    table = new DataView(buffer, byteOffset, length);
  }
  const hash = hashText(key);
  for (let low = 0, high = table.byteLength / RECORD_BYTES; low < high;) {
    const middle = (low + high) >> 1;
    const at = middle * RECORD_BYTES;
    const found = table.getInt32(at, true);
    if (found < hash) low = middle + 1;
    else if (found > hash) high = middle;
    else {
      return {
        tags: table.getUint16(at + 4, true),
        cluster: table.getUint16(at + 6, true),
        nameCluster: table.getUint16(at + 8, true),
        guess: table.getUint8(at + 10),
      };
    }
  }
  return UNKNOWN;
}

/** The bytes of words.bin. */
export function packWords(entries: Map<string, WordEntry>): Buffer {
  const hashed = new Map(Array.from(entries, ([key, entry]) => [hashText(key), entry]));
  const bytes = Buffer.alloc(hashed.size * RECORD_BYTES);
  for (const [index, [hash, entry]] of [...hashed].sort(([a], [b]) => a - b).entries()) {
    const at = index * RECORD_BYTES;
    bytes.writeInt32LE(hash, at);
    bytes.writeUInt16LE(entry.tags, at + 4);
    bytes.writeUInt16LE(entry.cluster, at + 6);
    bytes.writeUInt16LE(entry.nameCluster, at + 8);
    bytes.writeUInt8(entry.guess, at + 10);
  }
  return bytes;
}
