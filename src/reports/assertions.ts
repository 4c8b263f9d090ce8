// From a triple to its files, and from a file to its quads. Either may read much of the ledger.
import { Parser } from "n3";
import { Refusal } from "../errors.js";
import { assertedBy, type Holder, HolderSearch } from "../ledger/graph/assertions.js";
import { toStatement } from "../rdf/canonical.js";
import { fileIri } from "../rdf/iri.js";
import { iriProblem } from "../rdf/iri-check.js";
import { splitTriple } from "../rdf/statement.js";
import { PREFIXES } from "../rdf/vocabulary.js";
import type * as api from "../workspace/assertions-api.js";
import { oneFile } from "../workspace/choose-file.js";
import type { Workspace } from "../workspace/workspace.js";
import { holdersOf, nameOf } from "./browse.js";
import { badCursor, numberIn } from "./paging.js";

const NAMESPACES = new Map<string, string>(Object.entries(PREFIXES));
const DECLARATIONS = Array.from(NAMESPACES, ([prefix, iri]) => `@prefix ${prefix}: <${iri}> .`).join("");

const bare = (term: string) => term.replace(/^<(.*)>$/s, "$1");

function iriOf(given: string, position: string): string {
  const iri = bare(given.replace(/^(\w+):/, (whole, prefix: string) => NAMESPACES.get(prefix) ?? whole));
  const problem = iriProblem(iri);
  if (problem === undefined) return iri;
  const hint = position === "object" ? ' Put a literal in double quotes, as in "Ada".' : "";
  throw new Refusal("bad_request", `The ${position} is not an IRI: ${problem}.${hint}`);
}

/** In its canonical form, so that "07"^^xsd:integer finds 7. */
function literalOf(given: string): string {
  try {
    const quads = new Parser({ format: "Turtle" }).parse(`${DECLARATIONS} <urn:s> <urn:p> ${given} .`);
    if (quads.length === 1) return splitTriple(toStatement(quads[0]!, String))[2];
  } catch {
    // The parser's message would be about the text around the literal.
  }
  throw new Refusal(
    "bad_request",
    'The object is not a literal. Write it as in N-Triples: "Ada", "Ada"@en or "7"^^xsd:integer.',
  );
}

function termsOf({ subject, predicate, object }: api.TriplePattern): string[] {
  const terms = [`<${iriOf(subject, "subject")}>`];
  if (predicate !== undefined) terms.push(`<${iriOf(predicate, "predicate")}>`);
  if (object === undefined) return terms;
  if (predicate === undefined) throw new Refusal("bad_request", "Give a predicate with the object.");
  return [...terms, object.startsWith('"') ? literalOf(object) : `<${iriOf(object, "object")}>`];
}

function checkLimit(limit: number): void {
  if (!Number.isInteger(limit) || limit < 1)
    throw new Refusal("bad_request", '"limit" must be a whole number, 1 or more.');
}

export function whoAsserts(
  { ledger }: Workspace,
  pattern: api.TriplePattern,
  { limit = 50, after }: api.PageOptions,
): api.AssertionPage {
  checkLimit(limit);
  if (after !== undefined && !/^[0-9a-f]{64}$/.test(after)) throw badCursor();
  const [terms, graph] = [termsOf(pattern), pattern.graph && iriOf(pattern.graph, "graph")];
  const named = (holder: Holder): api.Assertion => {
    const [object] = holdersOf(ledger, holder.sha256!, 1);
    return { ...holder, file: fileIri(holder.sha256!), name: object && nameOf(object) };
  };
  return ledger.db.read(() => {
    const search = new HolderSearch(ledger.db, { terms, graph });
    const assertions: api.Assertion[] = after === undefined ? [...search.others] : [];
    let files = 0;
    for (const holders of search.files(after ?? "")) {
      if (files++ === limit) return { assertions, next: assertions.at(-1)!.sha256 };
      assertions.push(...holders.map(named));
    }
    return { assertions };
  });
}

export function quadsOf(
  workspace: Workspace,
  file: string,
  { limit = 1000, after }: api.PageOptions,
): api.QuadPage {
  checkLimit(limit);
  const [{ db }, start] = [workspace.ledger, numberIn(after) ?? 0];
  return db.read(() => {
    const quads: api.AssertedQuad[] = [];
    let index = 0;
    for (const { triple, graph, step } of assertedBy(db, oneFile(workspace, file))) {
      if (quads.length === limit) return { quads, next: String(index) };
      if (index++ < start) continue;
      const [subject, predicate, object] = splitTriple(triple);
      quads.push({ subject: bare(subject), predicate: bare(predicate), object: bare(object), graph, step });
    }
    return { quads };
  });
}
