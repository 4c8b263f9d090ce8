// Personal data that is known by its form, its check digits or the label before it.
import { isIP } from "node:net";
import { spanOf } from "../entities/span.js";
import type { Finding, Kind } from "./kinds.js";

const digitsOf = (text: string) => text.replace(/\D/g, "");

function passesLuhn(text: string): boolean {
  const digits = [...digitsOf(text)].reverse().map(Number);
  const sum = digits.reduce(
    (total, digit, index) => total + (index % 2 ? ((digit * 2) % 10) + Number(digit > 4) : digit),
    0,
  );
  return sum % 10 === 0 && new Set(digits).size > 1;
}

function isIban(text: string): boolean {
  const compact = text.replace(/[\s-]/g, "");
  const digits = [...compact.slice(4), ...compact.slice(0, 4)].map((char) => parseInt(char, 36)).join("");
  return compact.length >= 15 && BigInt(digits) % 97n === 1n;
}

const hasDigits = (least: number, most: number) => (text: string) =>
  digitsOf(text).length >= least && digitsOf(text).length <= most;

/** Not a piece of a longer word or number. A comma may part two fields, and Chinese has no space before a number. */
const whole = (source: string, flags = "") =>
  new RegExp(String.raw`(?<![\p{LC}\p{N}]|\d[.-])(?:${source})(?![\p{LC}\p{N}]|[.-]\d)`, `gu${flags}`);

/** The value after a label, with at most a few words between. Looking ahead first keeps the search quick. */
const labelled = (labels: string, source: string) =>
  whole(String.raw`(?=${source})(?<=\b(?:${labels})\b[^\d\n]{0,24}\n?)${source}`, "i");

const MONTHS =
  "Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:t|tember)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?";
const MONTH = String.raw`(?:${MONTHS}|${MONTHS.toUpperCase()})\.?`;
const DAY = String.raw`[0-3]?\d(?:st|nd|rd|th)?`;
const DIALLED = String.raw`(?:\(\d{1,5}\)[ .-]?)?\d{1,12}(?:[ .-]?\(\d{1,4}\)[ .-]?\d{1,10}|[ .-]\d{1,10}){0,6}(?: ?(?:x|ext\.? ?)\d{1,6})?`;

/** Where two overlap, the earlier wins. */
const FORMS: [Kind, RegExp, ((text: string) => boolean)?][] = [
  ["iban", whole(String.raw`[A-Z]{2}\d{2}(?:[A-Z\d]{11,30})`, "i"), isIban],
  // A word or number after it can look like a last, short group.
  ...[String.raw`(?:[\s-][A-Z\d]{1,3})`, ""].map((tail): (typeof FORMS)[number] => [
    "iban",
    whole(String.raw`[A-Z]{2}\d{2}(?:[\s-][A-Z\d]{4}){2,7}${tail}`, "i"),
    isIban,
  ]),
  [
    "card_number",
    whole(String.raw`\d{4}(?:[\s-]\d{4}){3}|\d{4}[\s-]\d{6}[\s-]\d{4,5}|[1-6]\d{12,18}`),
    passesLuhn,
  ],
  ["card_number", labelled("card|cc|visa|mastercard|amex", String.raw`\d(?:[ -]?\d){11,18}`)],
  ["id_number", whole(String.raw`\d{3}-\d{2}-\d{4}|[A-CEGHJ-PR-TW-Z]{2} ?\d{2} ?\d{2} ?\d{2} ?[A-D]`)],
  [
    "ip_address",
    whole(
      String.raw`(?<!(?:version|v\.?) )\d{1,3}(?:\.\d{1,3}){3}|[\da-f]{1,4}(?::[\da-f]{0,4}){2,7}(?<!:)`,
      "i",
    ),
    (text) => isIP(text) > 0 && /\d/.test(text),
  ],
  [
    "date",
    whole(
      String.raw`\d{4}-[01]\d-[0-3]\d(?:[ T]\d\d:\d\d(?::\d\d(?:\.\d+)?)?Z?)?|[0-3]?\d([/.-])[0-3]?\d\1(?:19|20)\d\d|[0-3]?\d/[0-3]?\d/\d\d|(?:19|20)\d\d/[01]?\d/[0-3]?\d`,
    ),
  ],
  [
    "date",
    whole(
      String.raw`${DAY}[-/]?${MONTH}[-/]?\d\d(?:\d\d)?|${DAY}\s(?:of\s)?${MONTH}(?:,?\s\d{4})?(?<!\.)|${MONTH}\s${DAY}(?:,?\s\d{4})?|(?<=\bborn in )\d{4}`,
    ),
  ],
  [
    "id_number",
    labelled(
      "ssn|social security|passport|licen[cs]e|national insurance|tax(?:payer)? (?:id|number)|id (?:number|card)|(?:account|patient|customer|member|employee|policy|record) (?:number|no|id)|mrn|nhs",
      String.raw`[A-Z]{0,4}-?\d(?:[A-Z\d]|[ -](?=\d)){4,22}`,
    ),
    hasDigits(5, 20),
  ],
  ["phone", whole(String.raw`\+ ?${DIALLED}`), hasDigits(8, 20)],
  [
    "phone",
    labelled(
      "(?:tele)?phone|tel|mobile|cell|fax|call(?:ed|ing)?|text|sms|whatsapp|reach(?:ed)?|contact",
      DIALLED,
    ),
    hasDigits(7, 20),
  ],
  [
    "phone",
    whole(String.raw`(?:(?:00)?1[ .-])?(?:\(\d{3}\) ?|\d{3}[.-])\d{3}[.-]\d{4}(?: ?(?:x|ext\.? ?)\d{1,6})?`),
  ],
  ["phone", whole(String.raw`(?<!\d )[2-9]\d\d([ –])[2-9]\d\d\1\d{4}(?! \d)`)],
  [
    "phone",
    whole(String.raw`(?=(?<!\d,)0\d{1,4}[ .-]\d\d|\(\d{2,5}\)|0\d{9,10}\b)${DIALLED}`),
    hasDigits(9, 15),
  ],
  [
    "age",
    whole(
      String.raw`(?<!\d,)\d{1,3}(?=[ -](?:years?[ -]old|y/?o)\b)|(?=\d)(?<=\b(?:aged?:?|age of|turn(?:ed|s|ing)|(?:I|he|she) (?:am|is|was)|I['’]m) )\d{1,3}(?!%|,\d)`,
      "i",
    ),
  ],
  ["address", labelled("zip|post ?code|postal code", String.raw`\d{3,6}(?:[ -]\d{2,4})?`)],
  ["address", whole(String.raw`[A-Z]{1,2}\d[A-Z\d]? \d[ABD-HJLNP-UW-Z]{2}|[A-Z]\d[A-Z] \d[A-Z]\d`)],
];

type Found = Finding & { kind: Kind };

const matchesOf = (text: string, forms: typeof FORMS): Found[] =>
  forms.flatMap(([kind, pattern, holds]) =>
    [...text.matchAll(pattern)]
      .filter(([found]) => holds?.(found) ?? true)
      .map((match) => ({ ...spanOf(match), kind })),
  );

/** A line's end between two groups of digits, with any indent or marks of quotation. A numbered item is no group. */
const WRAP = /(?<=[\d)]([.-]?)) {0,3}\r?\n[ \t>]{0,20}(?=([.-]?)\(?\d)(?!\d\d?[.)] )/g;

const WRAPPING = FORMS.filter(([kind]) => ["phone", "id_number", "card_number", "iban"].includes(kind));

/** The numbers that run over the end of a line. `whole` are those that were found within one. */
function findWrapped(text: string, whole: Found[]): Found[] {
  const starts = new Set(
    whole.filter(({ start, end }) => digitsOf(text.slice(start, end)).length > 8).map(({ start }) => start),
  );
  // For each place in the text with its lines joined, how many characters have been taken out before it.
  const removed = new Uint32Array(text.length + 1);
  let [total, done] = [0, 0];
  const joined = text.replace(WRAP, (wrap, before: string, after: string, at: number) => {
    if (starts.has(at + wrap.length)) return wrap;
    const joint = before || after ? "" : " ";
    removed.fill(total, done, at - total + joint.length);
    done = at - total + joint.length;
    total += wrap.length - joint.length;
    return joint;
  });
  if (joined === text) return [];
  removed.fill(total, done);
  return matchesOf(joined, WRAPPING)
    .map(({ start, end, kind }) => ({ start: start + removed[start]!, end: end + removed[end - 1]!, kind }))
    .filter(({ start, end }) => text.slice(start, end).includes("\n"));
}

/** They may overlap. */
export function findNumbers(text: string): Found[] {
  if (!/\d/.test(text)) return [];
  // No-break spaces and hyphens, as word processors write them in numbers. The length stays the same.
  const plain = text.replace(/\p{Zs}/gu, " ").replace(/[‐‑‒]/g, "-");
  const found = matchesOf(plain, FORMS);
  const wrapped = findWrapped(plain, found);
  // Half of a phone number may pass for one, and must not cut the whole in two.
  const starts = new Set(wrapped.map(({ start, kind }) => `${kind} ${start}`));
  return [...found.filter(({ start, kind }) => !starts.has(`${kind} ${start}`)), ...wrapped];
}
