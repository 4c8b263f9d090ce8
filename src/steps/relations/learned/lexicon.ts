// What the package's word lists say. Words are in lower case.
import { readFileSync } from "node:fs";
import { modelUrl } from "../../learned/weights.js";
import { lookUp, tagBits, type WordTag } from "../../learned/words.js";

export type Gender = "he" | "she";

export const GENDERS_FILE = "relations-given-names.json";

export const hasTag = (word: string, ...tags: WordTag[]): boolean =>
  (lookUp(word.replaceAll(".", "")).tags & tagBits(...tags)) !== 0;

let genders: Map<string, Gender> | undefined;

/** The pronoun that usually goes with a given name. */
export function usualGender(givenName: string): Gender | undefined {
  genders ??= new Map(
    Object.entries(
      JSON.parse(readFileSync(modelUrl(GENDERS_FILE), "utf8")) as Record<Gender, string>,
    ).flatMap(([gender, names]) => names.split(" ").map((name) => [name, gender as Gender] as const)),
  );
  return genders.get(givenName);
}
