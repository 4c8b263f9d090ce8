// Sums of money and percentages in English text.
import parseCurrency from "parsecurrency";
import { type Span, spanOf } from "../span.js";

export interface Amount extends Span {
  /** An xsd:decimal. */
  value: string;
}

export interface Money extends Amount {
  /** An ISO 4217 code. Where the text does not say whose dollars or yen they are, "$" or "¥". */
  currency: string;
}

const SIGNS: Record<string, string> = {
  "€": "EUR",
  "₹": "INR",
  US$: "USD",
  A$: "AUD",
  C$: "CAD",
  HK$: "HKD",
  NZ$: "NZD",
  R$: "BRL",
  "£": "GBP",
};
const WORDS: Record<string, string> = {
  dollar: "$",
  dlr: "$",
  euro: "EUR",
  yen: "JPY",
  yuan: "CNY",
  stg: "GBP",
  "pounds sterling": "GBP",
};
const SCALES: Record<string, number> = {
  k: 3,
  thousand: 3,
  m: 6,
  mn: 6,
  mln: 6,
  million: 6,
  b: 9,
  bn: 9,
  bln: 9,
  billion: 9,
  tn: 12,
  trillion: 12,
};
/** Not every code: ALL, TOP and TRY are words as well. */
const CODES = "USD|EUR|GBP|JPY|CHF|CAD|AUD|NZD|CNY|HKD|SGD|INR|SEK|NOK|DKK|PLN|CZK|BRL|MXN|ZAR|KRW";

const FIGURE = String.raw`\d{1,15}(?:[.,'\u00a0\u202f]\d{1,9}){0,6}`;
const SCALE = String.raw`(?:\s?(?<scale>${Object.keys(SCALES).join("|")})\b)?`;
const START = String.raw`(?<![\w.,/]|\d-)`;
const MINUS = String.raw`(?<minus>(?<![\w%)\n]\s?|^)[-−]|(?<=\p{L}\s)[-−])?`;
const SIGN_FIRST = new RegExp(
  String.raw`${MINUS}(?<![\w$])(?<unit>(?:US|A|C|HK|NZ|R)?\\?\$|[€£¥₹]|${CODES})\s?(?<figure>${FIGURE})${SCALE}(?!\w)`,
  "giu",
);
const SIGN_LAST = new RegExp(
  String.raw`${MINUS}${START}(?<figure>${FIGURE})${SCALE}\s?(?<unit>€|(?:${CODES}|(?:${Object.keys(WORDS).join("|")})s?)\b)`,
  "giu",
);
const PERCENT = new RegExp(
  String.raw`${MINUS}${START}(?<figure>${FIGURE})\s?(?:%(?![\dA-F]{2})|(?:per\s?cent|pct)\b)`,
  "giu",
);
const ANY_MONEY = new RegExp(String.raw`[$€£¥₹]|${CODES}|${Object.keys(WORDS).join("|")}`, "i");

/** Moves the decimal point in the digits themselves, which a float would round. */
function valueOf({ figure = "", scale = "", minus }: Record<string, string | undefined>): string | undefined {
  // In English, three digits after one full stop are a fraction. The library takes them for thousands.
  const parts = /^\d+\.\d+$/.test(figure) ? figure.split(".") : partsOf(figure);
  if (!parts) return undefined;
  const [whole = "", fraction = ""] = parts;
  const shift = SCALES[scale.toLowerCase()] ?? 0;
  const rest = fraction.slice(shift).replace(/0+$/, "");
  const digits = String(BigInt(whole + fraction.slice(0, shift).padEnd(shift, "0")));
  return `${minus ? "-" : ""}${digits}${rest && `.${rest}`}`;
}

function partsOf(figure: string): string[] | undefined {
  const parsed = parseCurrency(figure.replace(/[\u00a0\u202f]/g, " "));
  return parsed ? [parsed.integer.replace(/\D/g, ""), parsed.decimals.slice(1)] : undefined;
}

function currencyOf(unit: string): string {
  const upper = unit.replace("\\", "").toUpperCase();
  return SIGNS[upper] ?? WORDS[unit.toLowerCase()] ?? WORDS[unit.toLowerCase().replace(/s$/, "")] ?? upper;
}

export function findMoney(text: string): Money[] {
  if (!ANY_MONEY.test(text)) return [];
  return [...text.matchAll(SIGN_FIRST), ...text.matchAll(SIGN_LAST)].flatMap((match) => {
    const value = valueOf(match.groups!);
    return value === undefined
      ? []
      : [{ ...spanOf(match), value, currency: currencyOf(match.groups!.unit!) }];
  });
}

export function findPercentages(text: string): Amount[] {
  if (!/%|cent|pct/i.test(text)) return [];
  return [...text.matchAll(PERCENT)].flatMap((match) => {
    const value = valueOf(match.groups!);
    return value === undefined ? [] : [{ ...spanOf(match), value }];
  });
}
