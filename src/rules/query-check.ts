// Refuses a query whose answer would depend on more than the graph, and works out what it reads.
import sparqljs, { type IriTerm, type PropertyPath, type Triple } from "sparqljs";
import { messageOf, Refusal } from "../errors.js";
import type { Reads } from "../ledger/tables/readings.js";
import { PREFIXES } from "../rdf/vocabulary.js";
import { transform, type TreeNode } from "../steps/structured/mapping/syntax-tree.js";
import { readOf, union } from "./reads.js";

type Path = IriTerm | PropertyPath;

const CHANGING = new Set(["NOW", "RAND", "UUID", "STRUUID", "BNODE"]);

const invalid = (reason: string, cause?: unknown) => new Refusal("invalid_query", reason, { cause });

/** Throws the Refusal "invalid_query", whose message is a phrase to put after the file's name. */
export function checkQuery(text: string, form: "SELECT" | "CONSTRUCT", selected: string[] = []): Reads {
  const query = parse(text);
  if (query.type !== "query" || query.queryType !== form) throw invalid(`expected a ${form} query`);
  const missing = query.queryType === "SELECT" && selected.find((name) => !selects(query, name));
  if (missing) throw invalid(`it must select ?${missing}`);
  let reads: Reads = [];
  transform(query, (node) => {
    const name = node.type === "operation" ? String(node.operator).toUpperCase() : "";
    if (CHANGING.has(name))
      throw invalid(`${name}() is refused, since the same files must always give the same graph`);
    if (node.type === "service") throw invalid("SERVICE is refused, since only the graph itself may be read");
    if (node.type === "bgp") reads = union(reads, readsOfTriples(node.triples as Triple[]));
    // Unless it starts with a triple, it may match any graph that has a quad of any kind.
    if (node.type === "graph" && (node.patterns as TreeNode[])[0]?.type !== "bgp") reads = "all";
  });
  return reads;
}

function selects({ variables, where }: sparqljs.SelectQuery, name: string): boolean {
  const given = variables.some((one) => "termType" in one && one.termType === "Wildcard")
    ? where
    : variables.map((one) => ("variable" in one ? one.variable : one));
  let found = false;
  transform(given, (node) => void (found ||= node.termType === "Variable" && node.value === name));
  return found;
}

function parse(text: string): sparqljs.SparqlQuery {
  try {
    const parser = new sparqljs.Parser({ prefixes: { ...PREFIXES }, baseIRI: "quadmill://query/" });
    return parser.parse(text.replace(/^\ufeff/, ""));
  } catch (error) {
    const message = messageOf(error);
    const line = /^Parse error on line (\d+)/.exec(message)?.[1];
    const token = (error as { hash?: { text?: string } }).hash?.text;
    const mistake = token ? `${JSON.stringify(token)} is not expected here` : "it ends too early";
    throw invalid(line ? `line ${line}: ${mistake}` : message.replace(/\s+/g, " "), error);
  }
}

function readsOfTriples(triples: Triple[]): Reads {
  const mayBeEmpty = ({ predicate }: Triple) => "pathType" in predicate && matchesEmpty(predicate);
  const variables = ({ subject, object }: Triple) =>
    [subject, object].flatMap((term) => (term.termType === "Variable" ? term.value : []));
  const bound = new Set(triples.filter((triple) => !mayBeEmpty(triple)).flatMap(variables));
  const each = triples.map((triple): Reads => {
    const { predicate, object } = triple;
    // A path of no steps matches every node of the graph, unless another triple has already chosen the node.
    if (mayBeEmpty(triple) && !variables(triple).some((name) => bound.has(name))) return "all";
    if ("pathType" in predicate) return readsOfPath(predicate);
    if (predicate.termType !== "NamedNode") return "all";
    return [readOf(predicate.value, object.termType === "NamedNode" ? object.value : undefined)];
  });
  return each.reduce(union, []);
}

function readsOfPath(path: Path): Reads {
  if (!("pathType" in path)) return [readOf(path.value)];
  return path.pathType === "!" ? "all" : path.items.map(readsOfPath).reduce(union, []);
}

function matchesEmpty(path: Path): boolean {
  if (!("pathType" in path) || path.pathType === "!") return false;
  if (path.pathType === "*" || path.pathType === "?") return true;
  return path.pathType === "|" ? path.items.some(matchesEmpty) : path.items.every(matchesEmpty);
}
