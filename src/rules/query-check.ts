// Refuses a query whose answer would depend on more than the graph, and works out what it reads.
import type sparqljs from "sparqljs";
import { messageOf, Refusal } from "../errors.js";
import type { Reads } from "../ledger/tables/readings.js";
import { transform } from "../rdf/syntax-tree.js";
import { parseQuery, patternsOf } from "../store/query-reads.js";
import { mistakeIn } from "../store/query-text.js";
import { readsOfPatterns } from "./reads.js";

const CHANGING = new Set(["NOW", "RAND", "UUID", "STRUUID", "BNODE"]);

const invalid = (reason: string, cause?: unknown) => new Refusal("invalid_query", reason, { cause });

/** Throws the Refusal "invalid_query", whose message is a phrase to put after the file's name. */
export function checkQuery(text: string, form: "SELECT" | "CONSTRUCT", selected: string[] = []): Reads {
  const query = parse(text);
  if (query.type !== "query" || query.queryType !== form) throw invalid(`expected a ${form} query`);
  const missing = query.queryType === "SELECT" && selected.find((name) => !selects(query, name));
  if (missing) throw invalid(`it must select ?${missing}`);
  transform(query, (node) => {
    const name = node.type === "operation" ? String(node.operator).toUpperCase() : "";
    if (CHANGING.has(name))
      throw invalid(`${name}() is refused, since the same files must always give the same graph`);
    if (node.type === "service") throw invalid("SERVICE is refused, since only the graph itself may be read");
  });
  return readsOfPatterns(patternsOf(query, text));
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
    return parseQuery(text);
  } catch (error) {
    throw invalid(mistakeIn(text) ?? messageOf(error).replace(/\s+/g, " "), error);
  }
}
