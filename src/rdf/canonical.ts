// Between RDF/JS quads and the ledger's text. These rules are part of the ledger's format.
import type * as RDF from "@rdfjs/types";
import { DataFactory, type Quad } from "n3";
import { PermanentError } from "../errors.js";
import { iriProblem } from "./iri-check.js";
import { isLanguageTag, typedTerm } from "./literal.js";
import { splitNquad, splitStatement, splitTriple, stringTerm, unescapeString } from "./statement.js";
import type { Statement, Triple } from "./statement.js";
import { rdf } from "./vocabulary.js";

/** Gives the bare IRI that stands for a blank node. */
export type BlankNodeNamer = (label: string, node: RDF.BlankNode) => string;

const NEEDS_LANGUAGE = [rdf("langString"), rdf("dirLangString")];

/**
 * The canonical text of a quad: the same for all quads that Oxigraph treats as equal. Stores load the ledger without
 * checking it again, so whatever a store might refuse is refused here, with the code "invalid_quad".
 */
export function toStatement(quad: RDF.BaseQuad, blankNode: BlankNodeNamer): Statement {
  // A plug-in in JavaScript may hand over anything.
  const { subject, predicate, object, graph } = (quad ?? {}) as Partial<RDF.BaseQuad>;
  if (predicate?.termType !== "NamedNode") throw misplaced(predicate, "predicate");
  const start = `<${resource(subject, "subject", blankNode)}> <${checked(predicate.value, "predicate")}>`;
  const triple =
    object?.termType === "Literal"
      ? `${start} ${literal(object, predicate.value)}`
      : `${start} <${resource(object, "object", blankNode)}>`;
  if (!graph || graph.termType === "DefaultGraph") return triple;
  const name = resource(graph, "graph", blankNode);
  // Jena takes such a name for its default graph, or for the union of everyone's graphs.
  if (name.startsWith("urn:x-arq:"))
    throw invalid('a graph\'s name cannot start with "urn:x-arq:", which Jena reserves');
  return `${triple}\t${name}`;
}

function resource(term: RDF.Term | undefined, position: Position, blankNode: BlankNodeNamer): string {
  if (term?.termType === "NamedNode") return checked(term.value, position);
  if (term?.termType === "BlankNode") return checked(blankNode(term.value, term), position);
  throw misplaced(term, position);
}

/** The last few IRIs that passed in each position. Quads in a row mostly share their subject, and a few predicates. */
const PASSED = {
  subject: Array<string>(1),
  predicate: Array<string>(8),
  object: Array<string>(1),
  datatype: Array<string>(4),
  graph: Array<string>(1),
};
type Position = keyof typeof PASSED;

function checked(iri: unknown, position: Position): string {
  if (typeof iri !== "string") throw invalid(`a quad's ${position} has no IRI`);
  const passed = PASSED[position];
  if (passed.includes(iri)) return iri;
  const problem = iriProblem(iri);
  if (problem === undefined) {
    passed.pop();
    passed.unshift(iri);
    return iri;
  }
  // The IRI is not shown: a step may have made it out of a document's text, and this goes into manifests.
  throw invalid(`a quad's ${position} is not a valid IRI: ${problem}`);
}

function literal(term: RDF.Literal, predicate: string): string {
  const { value, language } = term;
  if (typeof value !== "string")
    throw invalid(`a literal of <${predicate}> has a value that is not a string`);
  if (language) {
    if (term.direction) {
      throw invalid(`a literal of <${predicate}> has a base direction (RDF 1.2), which is not supported`);
    }
    if (!isLanguageTag(language)) {
      throw invalid(`a literal of <${predicate}> has a malformed language tag; write one such as "en-GB"`);
    }
    return `${stringTerm(value)}@${language.toLowerCase()}`;
  }
  const datatype = checked((term.datatype as RDF.NamedNode | undefined)?.value, "datatype");
  if (NEEDS_LANGUAGE.includes(datatype)) {
    throw invalid(`a literal of <${predicate}> has the type <${datatype}> but no language tag`);
  }
  return typedTerm(value, datatype);
}

function misplaced(term: RDF.Term | undefined, position: string): PermanentError {
  switch (term?.termType) {
    case "Quad":
      return invalid(`a quad's ${position} is a triple term (RDF 1.2), which is not supported`);
    case "Literal":
    case "Variable":
      return invalid(`a quad's ${position} cannot be a ${term.termType.toLowerCase()}`);
    case "BlankNode":
      return invalid(`a quad's ${position} cannot be a blank node`);
    default:
      return invalid(`a quad's ${position} is missing, or is not an RDF/JS term that may stand there`);
  }
}

const invalid = (message: string) => new PermanentError("invalid_quad", `${message}.`);

/** A statement for the source's graph comes back in the default graph. */
export function parseStatements(statements: Iterable<Statement>): Quad[] {
  return Array.from(statements, (statement) => toQuad(splitStatement(statement)));
}

/** Only for lines as the ledger and the stores' `export` write them. It is not a general N-Quads parser. */
export function parseNquads(lines: Iterable<string>): Quad[] {
  return Array.from(lines, (line) => toQuad(splitNquad(line)));
}

function toQuad({ triple, graph }: { triple: Triple; graph?: string }): Quad {
  const [subject, predicate, object] = splitTriple(triple);
  return DataFactory.quad(
    toNamedNode(subject),
    toNamedNode(predicate),
    object.startsWith("<") ? toNamedNode(object) : toLiteral(object),
    graph === undefined ? undefined : DataFactory.namedNode(graph),
  );
}

const toNamedNode = (term: string) => DataFactory.namedNode(term.slice(1, -1));

function toLiteral(term: string) {
  const end = term.lastIndexOf('"');
  const text = unescapeString(term.slice(1, end));
  if (term[end + 1] === "@") return DataFactory.literal(text, term.slice(end + 2));
  return DataFactory.literal(text, term[end + 1] === "^" ? toNamedNode(term.slice(end + 3)) : undefined);
}
