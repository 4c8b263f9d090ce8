import { z } from "zod";
import { iriProblem } from "../../rdf/iri-check.js";
import { PREFIXES } from "../../rdf/vocabulary.js";

/** Expands the prefixes that every query has, as in schema:worksFor. */
export function expandIri(text: string): string {
  const [prefix = ""] = text.split(":", 1);
  const known = Object.entries(PREFIXES).find(([name]) => name === prefix && text.includes(":"));
  return known ? known[1] + text.slice(prefix.length + 1) : text;
}

export const iriParam = z
  .string()
  .overwrite(expandIri)
  .superRefine((iri, context) => {
    const problem = iriProblem(iri);
    if (problem) context.addIssue(`${JSON.stringify(iri)} is not an IRI: ${problem}`);
  });
