import type { Quad } from "@rdfjs/types";
import { messageOf } from "../../errors.js";
import { toStatement } from "../../rdf/canonical.js";
import { syntaxError } from "../structured/line-error.js";

export type Parsed = [quad: Quad, line: number];

/**
 * Parsers let through what stores refuse, such as a bare "%" in an IRI. The engine would refuse it too, but could not
 * name the line. Quads are checked one at a time, as they are taken: until then, IRIs with the same long prefix share
 * its memory.
 */
export function* storable(parsed: Parsed[]): Iterable<Quad> {
  for (const [quad, line] of parsed) {
    try {
      toStatement(quad, () => "urn:blank");
    } catch (error) {
      throw syntaxError(line, messageOf(error));
    }
    yield quad;
  }
}
