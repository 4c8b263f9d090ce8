// The forms of a name. Two names of one form are one thing, and a name may also be known by shorter forms.
import { foldName } from "../steps/entities/entity.js";
import { KNOWN_ACRONYMS, KNOWN_SHORT_FORMS } from "./known-forms.js";

/** "rival" joins nothing. It only shows that the form could be short for this name too. */
export type ShortFormReason =
  "legal form" | "used in a file" | "acronym" | "short form" | "initials" | "surname" | "rival";

const wordSet = (words: string) => new Set(words.trim().split(/\s+/));

const LETTERS: Record<string, string> = { ø: "o", ł: "l", đ: "d", ð: "d", þ: "th", æ: "ae", œ: "oe", ı: "i" };
const SPELLINGS = new Map(
  Object.entries({
    incorporated: "inc",
    corporation: "corp",
    company: "co",
    limited: "ltd",
    saint: "st",
    intl: "international",
  }),
);
const LEGAL = wordSet(
  "inc corp co ltd llc llp lp plc gmbh ag kg kgaa se sa sas sarl srl spa bv nv ab as asa oy oyj pty pte pvt bhd berhad kk",
);
/** "Mrs Okwell" is not Okwell, so that title stays. */
const TITLES = wordSet(
  "mr ms miss dr doctor prof professor sir dame rev reverend president senator sen governor gov judge",
);
const GENERATIONS = wordSet("jr sr ii iii iv");
/** A company is often named without these. A place or a line of business, as in "Sony Music", makes it another company. */
const DESCRIPTORS = wordSet(`
  group holdings holding international industries enterprises technologies systems motor motors airlines airways
  pharmaceuticals laboratories petroleum resources university and`);
const MINOR = wordSet("of and the for de in on at");

export function formOf(name: string, kind?: string): string {
  const words = foldName(name)
    .normalize("NFD")
    // Only Latin, Greek and Cyrillic accents: in other scripts a mark is a letter of its own.
    .replace(/[\u0300-\u036f'.]/g, "")
    .replace(/[øłđðþæœı]/g, (letter) => LETTERS[letter]!)
    .replace(/&/g, " and ")
    .split(/[^\p{L}\p{M}\p{N}+]+/u)
    .filter(Boolean)
    .map((word) => SPELLINGS.get(word) ?? word);
  const isLeading = (word = "") => word === "the" || (kind === "Person" && TITLES.has(word));
  while (words.length > 1 && isLeading(words[0])) words.shift();
  return words.join(" ") || name;
}

export const hasLegalForm = (form: string): boolean =>
  form.includes(" ") && LEGAL.has(form.slice(form.lastIndexOf(" ") + 1));

export const withoutLegalForm = (form: string): string => withoutEnding(form.split(" "), LEGAL).join(" ");

/** `aliases` are what files have called it. Where a form has several reasons, the first that is set stays. */
export function shortFormsOf(form: string, kind: string, aliases: string[]): Map<string, ShortFormReason> {
  const forms = new Map<string, ShortFormReason>();
  const add = (words: (string | undefined)[], reason: ShortFormReason) => {
    const short = words.filter(Boolean).join(" ");
    if (short && short !== form && !forms.has(short)) forms.set(short, reason);
  };
  const words = form.split(" ");
  if (kind === "Person") {
    if (words.length > 1) addPersonal(words, add);
    return forms;
  }

  const bare = withoutEnding(words, LEGAL);
  if (kind === "Organization") {
    add(bare, "legal form");
    // "Acme Co Ltd" is also written "Acme Co" and "Acme Ltd".
    for (const legal of words.slice(bare.length)) add([...bare, legal], "legal form");
    if (bare.length < words.length && bare.at(-1) === "and") add(bare.slice(0, -1), "legal form");
  }
  for (const alias of aliases) add([formOf(alias)], "used in a file");
  for (const short of KNOWN_SHORT_FORMS.get(form) ?? []) add([short], "short form");
  for (const acronym of KNOWN_ACRONYMS.get(form) ?? []) add([acronym], "acronym");
  for (const spelled of [bare, words]) {
    const acronym = spelled.flatMap((word) => (MINOR.has(word) ? [] : [...word][0])).join("");
    if (spelled.length > 1 && acronym.length > 2) add([acronym], "acronym");
  }
  if (kind === "Organization") {
    add(withoutEnding(bare, DESCRIPTORS), "short form");
    for (let count = 1; count < bare.length; count++) add(bare.slice(0, count), "rival");
    // "J.P. Morgan Chase" may be meant by "Morgan".
    if (bare[0]!.length <= 2) add([bare[1]], "rival");
  }
  return forms;
}

function withoutEnding(words: string[], endings: Set<string>): string[] {
  return words.slice(0, Math.max(1, words.findLastIndex((word) => !endings.has(word)) + 1));
}

function addPersonal(
  all: string[],
  add: (words: (string | undefined)[], reason: ShortFormReason) => void,
): void {
  // "John Smith" beside "John Smith Jr" may be his father, and "Mrs John Smith" is his wife.
  const words = withoutEnding(all, GENERATIONS).filter((word, index) => index > 0 || word !== "mrs");
  const doubtful = words.length < all.length;
  const offer = (short: (string | undefined)[], reason: ShortFormReason) =>
    add(short, doubtful ? "rival" : reason);
  const [first = "", middle, last] = [words[0], words.slice(1, -1), words.at(-1)];
  const initials = middle.map((word) => [...word][0]);
  offer(words, "short form");
  offer([last], "surname");
  if (words.length < 2) return;
  offer([first, last], "short form");
  offer([first, ...initials, last], "initials");
  for (const some of [[], initials]) {
    offer([[...first][0], ...some, last], "initials");
    offer([[[...first][0], ...some].join(""), last], "initials");
  }
}
