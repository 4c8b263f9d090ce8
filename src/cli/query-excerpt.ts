import stringWidth from "string-width";
import { Refusal } from "../errors.js";
import { placeIn } from "../sparql/mistake.js";
import { harmless } from "./harmless.js";

/** How many characters are shown on each side of the place. */
const REACH = 40;

/** Adds the query's line, with a pointer to the column that the error names. */
export function withExcerpt(error: Error, sparql: string): Error {
  const place = placeIn(error.message);
  const line = place && sparql.split(/\r\n?|\n/)[place.line - 1];
  if (!line) return error;
  const characters = [...line.replaceAll("\t", " ")];
  const at = place.column - 1;
  const before = (at > REACH ? "…" : "") + characters.slice(Math.max(0, at - REACH), at).join("");
  const after = characters.slice(at, at + REACH).join("") + (characters.length > at + REACH ? "…" : "");
  const pointer = `${" ".repeat(stringWidth(harmless(before)))}^`;
  return new Refusal("invalid_query", `${error.message}\n  ${before}${after}\n  ${pointer}`, {
    cause: error,
  });
}
