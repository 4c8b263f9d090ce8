// Which quads a query's answer can depend on. Wherever that is in doubt, the answer here is "any".
import sparqljs, { type IriTerm, type PropertyPath, type Term, type Triple } from "sparqljs";
import { ANY_TRIPLE, type TriplePattern } from "../rdf/pattern.js";
import { stringTerm } from "../rdf/statement.js";
import { transform, type TreeNode } from "../rdf/syntax-tree.js";
import { PREFIXES, xsd } from "../rdf/vocabulary.js";
import type { PreparedQuery } from "./query-text.js";

type Path = IriTerm | PropertyPath;

export interface QueryReads {
  patterns: TriplePattern[];
  /** The graphs that it names, and whether it also reads Quadmill's own default graph. Undefined for any graph. */
  graphs?: { named: string[]; ours: boolean };
}

export const EVERYTHING: QueryReads = { patterns: [ANY_TRIPLE] };

/** sparqljs is slow on long queries, and no timeout covers it. */
const MAX_PARSED_CHARS = 50_000;
/** sparqljs and Oxigraph differ on how to resolve an IRI against a BASE, and on where `\u` is an escape. */
const DOUBTFUL_TEXT = /base\s*[<#]|\\u/i;
/** An IRI that was relative, or that has an escape or a dot segment. */
const DOUBTFUL_IRI = /^quadmill:|\\|[/:]\.\.?(?:[/?#]|$)/;

export const parseQuery = (text: string): sparqljs.SparqlQuery =>
  new sparqljs.Parser({ prefixes: { ...PREFIXES }, baseIRI: "quadmill://query/" }).parse(
    text.replace(/^\ufeff/, ""),
  );

export function readsOfQuery({ text, dataset }: PreparedQuery): QueryReads {
  if (text.length > MAX_PARSED_CHARS || DOUBTFUL_TEXT.test(text)) return EVERYTHING;
  try {
    const query = parseQuery(text) as sparqljs.Query;
    return { patterns: patternsOf(query, text), graphs: graphsOf(query, dataset) };
  } catch {
    // Oxigraph knows more syntax than sparqljs, and it is the one to say what is wrong with a query.
    return EVERYTHING;
  }
}

/** The query gives the same answer if every triple that matches none of these is left out. */
export function patternsOf(query: sparqljs.Query, text: string): TriplePattern[] {
  if (DOUBTFUL_TEXT.test(text)) return [ANY_TRIPLE];
  // No graph has a blank node, so a description is the triples of one subject.
  const described = query.queryType === "DESCRIBE" ? (query.variables as Term[]) : [];
  return [
    ...described.map((term) => ({ subject: constant(term) })),
    ...nodesOf(query, "bgp").flatMap(({ triples }) => patternsOfTriples(triples as Triple[])),
    ...(nodesOf(query, "graph").some(mayMatchAnyGraph) ? [ANY_TRIPLE] : []),
  ];
}

/** Unless it starts with a triple, it may match a graph that has a quad of any kind. So may a subquery in it. */
const mayMatchAnyGraph = ({ patterns }: TreeNode): boolean =>
  (patterns as TreeNode[])[0]?.type !== "bgp" || nodesOf(patterns, "query").length > 0;

function graphsOf(query: sparqljs.Query, dataset: PreparedQuery["dataset"]): QueryReads["graphs"] {
  if (dataset === "from" && !query.from) return undefined;
  const terms = [...nodesOf(query, "graph").map(({ name }) => name as Term), ...(query.from?.default ?? [])];
  if (!terms.every(isPlainIri)) return undefined;
  const outside = transform(query, (node) => (node.type === "graph" ? {} : undefined));
  const readsDefault = query.queryType === "DESCRIBE" || nodesOf(outside, "bgp").length > 0;
  return {
    named: [
      ...terms.map(({ value }) => value),
      ...(typeof dataset === "object" ? dataset.defaultGraphs : []),
    ],
    ours: dataset === "ours" && readsDefault,
  };
}

function nodesOf(tree: unknown, type: string): TreeNode[] {
  const found: TreeNode[] = [];
  transform(tree, (node) => void (node.type === type && found.push(node)));
  return found;
}

const isPlainIri = (term: Term): boolean => term.termType === "NamedNode" && !DOUBTFUL_IRI.test(term.value);

/** Of literals, only a plain string has one spelling: Oxigraph matches most others by value. */
function constant(term: Term): string | undefined {
  if (isPlainIri(term)) return `<${term.value}>`;
  const isString = term.termType === "Literal" && term.datatype.value === xsd("string");
  return isString ? stringTerm(term.value) : undefined;
}

function patternsOfTriples(triples: Triple[]): TriplePattern[] {
  const mayBeEmpty = ({ predicate }: Triple) => "pathType" in predicate && matchesEmpty(predicate);
  const variables = ({ subject, object }: Triple) =>
    [subject, object].flatMap((term) => (term.termType === "Variable" ? term.value : []));
  const bound = new Set(triples.filter((triple) => !mayBeEmpty(triple)).flatMap(variables));
  return triples.flatMap((triple) => {
    const { subject, predicate, object } = triple;
    // A path of no steps matches every node of the graph, and a constant only if it is one. So it depends on all
    // triples, unless another triple has already chosen the node.
    if (mayBeEmpty(triple) && !variables(triple).some((name) => bound.has(name))) return ANY_TRIPLE;
    if ("pathType" in predicate) return patternsOfPath(predicate);
    return { subject: constant(subject), predicate: constant(predicate), object: constant(object) };
  });
}

function patternsOfPath(path: Path): TriplePattern[] {
  if (!("pathType" in path)) return [{ predicate: constant(path) }];
  return path.pathType === "!" ? [ANY_TRIPLE] : path.items.flatMap(patternsOfPath);
}

function matchesEmpty(path: Path): boolean {
  if (!("pathType" in path) || path.pathType === "!") return false;
  if (path.pathType === "*" || path.pathType === "?") return true;
  return path.pathType === "|" ? path.items.some(matchesEmpty) : path.items.every(matchesEmpty);
}
