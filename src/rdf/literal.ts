// Oxigraph stores these types by value, so "01"^^xsd:int and "1"^^xsd:integer are one term there. Unless
// they are one in the ledger too, retracting either would take the other out of the store.
import { stringTerm } from "./statement.js";
import { xsd } from "./vocabulary.js";
import { canonicalDecimal, canonicalDouble, canonicalFloat, canonicalInteger } from "./xsd-numbers.js";
import { calendarSpeller, durationSpeller } from "./xsd-times.js";

const BOOLEANS = new Map(Object.entries({ true: "true", 1: "true", false: "false", 0: "false" }));

const INTEGER_TYPES = [
  ...["byte", "short", "int", "long", "unsignedByte", "unsignedShort", "unsignedInt", "unsignedLong"],
  ...["positiveInteger", "negativeInteger", "nonPositiveInteger", "nonNegativeInteger"],
];

const BY_VALUE = new Map<string, { spell: (text: string) => string | undefined; suffix: string }>();

function keep(type: string, spell: (text: string) => string | undefined, alsoFor: string[] = []) {
  for (const name of [type, ...alsoFor]) BY_VALUE.set(xsd(name), { spell, suffix: `"^^<${xsd(type)}>` });
}

keep("boolean", (text) => BOOLEANS.get(text));
keep("integer", canonicalInteger, INTEGER_TYPES);
keep("decimal", canonicalDecimal);
keep("double", canonicalDouble);
keep("float", canonicalFloat);
keep("dateTime", calendarSpeller("Y-M-DTt"), ["dateTimeStamp"]);
const spellDate = calendarSpeller("Y-M-D");
// Tables have dates by the million, and nearly all are days that every month has.
keep("date", (text) =>
  /^[1-9]\d{3}-(0[1-9]|1[0-2])-(0[1-9]|1\d|2[0-8])$/.test(text) ? text : spellDate(text),
);
keep("time", calendarSpeller("t"));
keep("gYearMonth", calendarSpeller("Y-M"));
keep("gYear", calendarSpeller("Y"));
keep("gMonthDay", calendarSpeller("--M-D"));
keep("gMonth", calendarSpeller("--M"));
keep("gDay", calendarSpeller("---D"));
keep("duration", durationSpeller("any"));
keep("yearMonthDuration", durationSpeller("yearMonth"));
keep("dayTimeDuration", durationSpeller("dayTime"));

const STRING = xsd("string");

/** The canonical N-Triples term for a literal without a language. An ill-typed one stays as it is. */
export function typedTerm(text: string, datatype: string): string {
  if (datatype === STRING) return stringTerm(text);
  const type = BY_VALUE.get(datatype);
  const spelling = type?.spell(text);
  return type && spelling !== undefined ? `"${spelling}${type.suffix}` : `${stringTerm(text)}^^<${datatype}>`;
}

/** False only if the datatype is one that is kept by value, and the text is not one of its values. */
export function isWellTyped(text: string, datatype: string): boolean {
  const type = BY_VALUE.get(datatype);
  return !type || type.spell(text) !== undefined;
}

const PRIVATE_USE = "x(?:-[a-z\\d]{1,8})+";
const LANGUAGE_TAG = new RegExp(
  "^(?:(?:[a-z]{2,3}(?:-[a-z]{3}){0,3}|[a-z]{4,8})(?:-[a-z]{4})?(?:-(?:[a-z]{2}|\\d{3}))?" +
    `(?:-(?:[a-z\\d]{5,8}|\\d[a-z\\d]{3}))*(?:-[a-wyz\\d](?:-[a-z\\d]{2,8})+)*(?:-${PRIVATE_USE})?|${PRIVATE_USE}` +
    "|en-gb-oed|i-(?:ami|bnn|default|enochian|hak|klingon|lux|mingo|navajo|pwn|tao|tay|tsu)" +
    "|sgn-(?:be-fr|be-nl|ch-de))$",
  "i",
);

/** Well-formed by BCP 47, section 2.1. */
export const isLanguageTag = (tag: string): boolean => LANGUAGE_TAG.test(tag);
