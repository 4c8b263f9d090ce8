// Where Virtuoso departs from SPARQL.
import { xsd } from "../../rdf/vocabulary.js";

export const isVirtuoso = ({ headers }: Response): boolean => /^virtuoso/i.test(headers.get("server") ?? "");

const TYPED = /"([^"]*)"\^\^<([^<>]*)>(?: <[^<>]*> \.)?$/;
const DECIMAL = /^[+-]?(?:\d+\.?\d*|\.\d+)$/;
const FLOATING = /^(?:[+-]?(?:(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?|INF)|NaN)$/i;

const isInteger = (text: string) =>
  /^\s*[+-]?\d+\s*$/.test(text) && BigInt.asIntN(64, BigInt(text)) === BigInt(text);

const INTEGERS = ["integer", "long", "int", "short", "byte"]
  .concat(["Long", "Int", "Short", "Byte"].map((name) => `unsigned${name}`))
  .concat(["positive", "negative", "nonPositive", "nonNegative"].map((sign) => `${sign}Integer`));

const CONVERTS = new Map<string, (text: string) => boolean>([
  ...INTEGERS.map((type) => [xsd(type), isInteger] as const),
  [xsd("decimal"), (text) => DECIMAL.test(text)],
  [xsd("double"), (text) => FLOATING.test(text)],
  [xsd("float"), (text) => FLOATING.test(text)],
  [xsd("boolean"), (text) => text === "true" || text === "false"],
  ...["duration", "dayTimeDuration", "yearMonthDuration"].map((type) => [xsd(type), () => false] as const),
]);

/**
 * It refuses a whole update for one value that it cannot convert, even in a DELETE, and turns some durations into
 * numbers. Such a quad is never sent. `line` is a triple or a quad, as the ledger spells it.
 */
export function virtuosoTakes(line: string): boolean {
  const [, text = "", datatype = ""] = (line.includes('"^^<') && TYPED.exec(line)) || [];
  return CONVERTS.get(datatype)?.(text) ?? true;
}

export const leftOut = (count: number): string =>
  `Virtuoso cannot store a duration, an integer over 64 bits, or an ill-typed number or boolean, so it lacks at least ` +
  `${count.toLocaleString("en")} of these quads. The ledger has them, and \`quadmill verify\` lists them.`;

/** It answers an ASK with a table of one number. Any other answer stays as it is. */
export function standardAsk(text: string, mediaType: string): string {
  if (!text.includes("__ASK_RETVAL")) return text;
  const answer = /"value": "1"|>1<|\n1\s*$/.test(text);
  if (mediaType.endsWith("json")) return JSON.stringify({ head: {}, boolean: answer });
  if (!mediaType.endsWith("xml")) return String(answer);
  return `<?xml version="1.0"?><sparql xmlns="http://www.w3.org/2005/sparql-results#"><head></head><boolean>${answer}</boolean></sparql>`;
}
