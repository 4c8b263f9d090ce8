import type { Quad } from "@rdfjs/types";
import { messageOf } from "../../errors.js";
import { toStatement } from "../../rdf/canonical.js";
import { syntaxError } from "../structured/line-error.js";

/** Parsers let through what stores refuse, such as a bare "%" in an IRI. The engine would too, but knows no line. */
export function storable(quad: Quad, line: number): Quad {
  try {
    toStatement(quad, () => "urn:blank");
    return quad;
  } catch (error) {
    throw syntaxError(line, messageOf(error));
  }
}
