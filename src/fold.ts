// When two spellings count as one. The console uses this too, so it imports nothing.

/** Most names are like this, and need no more than lower case. */
const PLAIN = /^[A-Za-z]+(?: [A-Za-z]+){0,9}$/;

export const tidyName = (name: string): string =>
  PLAIN.test(name)
    ? name
    : name
        .replace(/[\u00AD\u200B\u2060\uFEFF]/g, "")
        .replace(/\s+/g, " ")
        .trim();

/**
 * The same for every spelling that differs in case, spacing, Unicode form or the dots of "Inc." and "U.S.".
 * Upper first, so that ß is ss.
 */
export const foldName = (name: string): string =>
  PLAIN.test(name)
    ? name.toLowerCase()
    : tidyName(name.normalize("NFKC"))
        .toUpperCase()
        .toLowerCase()
        .replace(/(?<=\p{L})\.(?= |$|\p{L}\.)|,(?= )/gu, "")
        .replace(/[‘’]/g, "'")
        .replace(/[‐‑–]/g, "-");

/** Letters that Unicode does not take apart. */
const PLAIN_LETTERS: Record<string, string> = {
  ø: "o",
  ł: "l",
  đ: "d",
  ð: "d",
  ħ: "h",
  ß: "ss",
  æ: "ae",
  œ: "oe",
  þ: "th",
  ς: "σ",
};

/** For filters and searches: the same for texts that differ only in case, in accents, or in how these are encoded. */
export const foldText = (text: string): string =>
  text
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "")
    .toUpperCase()
    .toLowerCase()
    .replace(/[øłđðħßæœþς]/g, (letter) => PLAIN_LETTERS[letter]!)
    .normalize("NFC");
