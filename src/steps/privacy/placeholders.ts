// What stands in the text where something was removed.
import { createHmac } from "node:crypto";
import { foldName } from "../entities/entity.js";
import { type Name, NAME_KINDS, spanOf } from "../entities/span.js";
import { KINDS } from "./kinds.js";

const SURROGATE_DIGITS = 12;
const PLACEHOLDER = new RegExp(
  String.raw`\[(?:([A-Z]\w*)-[\da-f]{${SURROGATE_DIGITS}}|${KINDS.join("|").toUpperCase()})\]`,
  "g",
);

export const redaction = (kind: string): string => `[${kind.toUpperCase()}]`;

/** The same for the same key, kind and text, whatever its case and spacing, or a number's punctuation. */
export function surrogate(kind: string, text: string, key: string): string {
  const isNumber = ["phone", "card_number", "iban", "id_number"].includes(kind);
  const plain = foldName(text).replace(isNumber ? /[^\p{L}\p{N}]/gu : /[\s\\]/g, "");
  const digest = createHmac("sha256", key).update(`${kind}\0${plain}`).digest("hex");
  return `[${kind.toUpperCase()}-${digest.slice(0, SURROGATE_DIGITS)}]`;
}

/** A surrogate for a name has that name's kind. A redaction has none, since all of them look alike. */
export const findPlaceholders = (text: string): Name[] =>
  Array.from(text.matchAll(PLACEHOLDER), (match) => ({
    ...spanOf(match),
    kind: NAME_KINDS.find((kind) => kind.toUpperCase() === match[1]),
  }));
