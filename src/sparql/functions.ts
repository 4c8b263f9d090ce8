// SPARQL's functions, and what other languages call them.
import { nearest } from "./habits.js";

export const AGGREGATES = ["COUNT", "SUM", "MIN", "MAX", "AVG", "SAMPLE", "GROUP_CONCAT"];

/** By the fewest and the most arguments. With those of SPARQL 1.2, and Oxigraph's ADJUST. */
const BY_ARITY: [number, number, string][] = [
  [0, 0, "RAND NOW UUID STRUUID"],
  [0, 1, "BNODE"],
  [0, Infinity, "CONCAT COALESCE"],
  [1, 1, "STR LANG LANGDIR DATATYPE BOUND IRI URI ABS CEIL FLOOR ROUND STRLEN UCASE LCASE ENCODE_FOR_URI"],
  [1, 1, "YEAR MONTH DAY HOURS MINUTES SECONDS TIMEZONE TZ MD5 SHA1 SHA256 SHA384 SHA512"],
  [1, 1, "ISIRI ISURI ISBLANK ISLITERAL ISNUMERIC ISTRIPLE HASLANG HASLANGDIR SUBJECT PREDICATE OBJECT"],
  [2, 2, "LANGMATCHES CONTAINS STRSTARTS STRENDS STRBEFORE STRAFTER STRLANG STRDT SAMETERM ADJUST"],
  [2, 3, "REGEX SUBSTR"],
  [3, 3, "IF TRIPLE STRLANGDIR"],
  [3, 4, "REPLACE"],
];

export const FUNCTIONS = new Map(
  BY_ARITY.flatMap(([least, most, names]) =>
    names.split(" ").map((name) => [name, { least, most }] as const),
  ),
);

/** What to write, and the names that it goes by elsewhere, without their underscores. */
const ELSEWHERE = Object.entries({
  LCASE: "LOWER LOWERCASE TOLOWER TOLOWERCASE",
  UCASE: "UPPER UPPERCASE TOUPPER TOUPPERCASE",
  STRLEN: "LEN LENGTH CHARLENGTH SIZE",
  SUBSTR: "SUBSTRING LEFT RIGHT MID",
  STRSTARTS: "STARTSWITH STARTS BEGINSWITH",
  STRENDS: "ENDSWITH ENDS",
  CONTAINS: "INCLUDES INSTR STRCONTAINS",
  REGEX: "MATCH MATCHES REGEXP REGEXPLIKE",
  REPLACE: "REGEXPREPLACE",
  STR: "STRING TOSTRING TOCHAR",
  LANG: "LANGUAGE",
  COALESCE: "IFNULL NVL",
  "!BOUND": "ISNULL",
  IF: "IIF",
  AVG: "AVERAGE MEAN",
  CEIL: "CEILING",
  RAND: "RANDOM",
  HOURS: "HOUR",
  MINUTES: "MINUTE",
  SECONDS: "SECOND",
  NOW: "GETDATE TODAY CURRENTDATE CURDATE",
  SAMPLE: "FIRST ANYVALUE",
  GROUP_CONCAT: "STRINGAGG LISTAGG ARRAYAGG COLLECT",
  "STRBEFORE or STRAFTER": "SPLIT SPLITPART",
  "YEAR, MONTH or DAY": "EXTRACT DATEPART",
  'REPLACE(?x, "^ +| +$", "")': "TRIM LTRIM RTRIM STRIP",
  "a cast such as xsd:integer(?x) or xsd:date(?x)":
    "CAST CONVERT INT INTEGER FLOAT NUMBER TONUMBER DATE TODATE",
});

/** `name` is in capitals. */
export function insteadOf(name: string): string | undefined {
  const plain = name.replaceAll("_", "");
  const [known] = ELSEWHERE.find(([, others]) => others.split(" ").includes(plain)) ?? [];
  return known ?? nearest(name, [...FUNCTIONS.keys(), ...AGGREGATES]);
}
