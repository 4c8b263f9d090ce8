// Reads a query just far enough to know its form, prefixes and dataset. The engine decides whether it is valid.
import { Refusal } from "../errors.js";
import { iriProblem } from "../rdf/iri-check.js";
import { PREFIXES } from "../rdf/vocabulary.js";
import { findMistake, mistakeText } from "../sparql/mistake.js";
import { COMMENT, IRI, STRING, UPDATE_KEYWORDS } from "../sparql/tokens.js";
import type { QueryAnswer, QueryRequest } from "./store.js";

export interface Dataset {
  defaultGraphs: readonly string[];
  namedGraphs: readonly string[];
}

export interface PreparedQuery {
  text: string;
  /** How many characters of PREFIX declarations were put before the user's first line. */
  shift: number;
  form: QueryAnswer["form"];
  mediaType: string;
  /**
   * The protocol's parameters, which override FROM (SPARQL 1.1 Protocol, 2.1.4); else "from" if the query has FROM;
   * else "ours", where the default graph is all of Quadmill's graphs except provenance.
   */
  dataset: Dataset | "from" | "ours";
  /** The entry of the change log at which it sees the graph. Only a one-shot embedded store takes it. */
  asOf?: number;
}

const TOKEN = new RegExp(
  [COMMENT, IRI, STRING, /[?$@][\w\u0080-\uffff]+/, /[\w:\u0080-\uffff](?:[\w:.%\u0080-\uffff-]|\\.)*/, /\S/]
    .map((part) => part.source)
    .join("|"),
  "g",
);

/** For relative IRIs in a query, in the stores that are Quadmill's own. */
export const BASE_IRI = "quadmill://query/";

const FORMS = ["select", "ask", "construct", "describe"] as const;
const MAX_QUERY_CHARS = 2_000_000;

export function prepareQuery(request: QueryRequest): PreparedQuery {
  if (request.sparql.length > MAX_QUERY_CHARS) {
    throw invalidQuery(`it is longer than ${MAX_QUERY_CHARS.toLocaleString("en")} characters.`);
  }
  const sparql = request.sparql.replace(/^\ufeff/, "").toWellFormed();
  const tokens = (sparql.match(TOKEN) ?? []).filter((token) => !token.startsWith("#"));
  const { declared, keyword } = readPrologue(tokens);
  if (UPDATE_KEYWORDS.includes(keyword.toUpperCase())) {
    throw new Refusal(
      "update_refused",
      "SPARQL Update is refused: the graph follows the files. Change the files, or use `quadmill forget`.",
    );
  }
  const form = FORMS.find((name) => keyword.toLowerCase().startsWith(name));
  if (!form)
    throw invalidQuery(
      mistakeIn(sparql) ?? "after its PREFIX lines, it must start with SELECT, ASK, CONSTRUCT or DESCRIBE.",
    );

  // These go on the user's first line, so that errors keep their line numbers.
  const prologue = Object.entries(PREFIXES)
    .filter(([prefix]) => !declared.has(`${prefix}:`) && sparql.includes(`${prefix}:`))
    .map(([prefix, base]) => `PREFIX ${prefix}: <${base}> `)
    .join("");
  return {
    text: prologue + sparql,
    shift: prologue.length,
    form,
    mediaType: form === "select" || form === "ask" ? request.resultsType : request.graphType,
    dataset: protocolDataset(request) ?? (tokens.some((token) => /^from$/i.test(token)) ? "from" : "ours"),
  };
}

function readPrologue(tokens: string[]): { declared: Set<string>; keyword: string } {
  const declared = new Set<string>();
  for (let at = 0; ;) {
    const keyword = tokens[at] ?? "";
    if (/^prefix$/i.test(keyword)) {
      declared.add(tokens[at + 1] ?? "");
      at += 3;
    } else if (/^(?:base|version|prefix.*:)$/i.test(keyword)) at += 2;
    else return { declared, keyword };
  }
}

function protocolDataset({ defaultGraphs = [], namedGraphs = [] }: QueryRequest): Dataset | undefined {
  if (defaultGraphs.length + namedGraphs.length === 0) return undefined;
  [...defaultGraphs, ...namedGraphs].forEach(checkGraphName);
  return { defaultGraphs, namedGraphs };
}

export function checkGraphName(graph: string): void {
  const problem = iriProblem(graph);
  if (problem)
    throw new Refusal("invalid_graph", `${JSON.stringify(graph)} cannot name a graph: ${problem}.`);
}

const invalidQuery = (reason: string, cause?: string): Refusal =>
  new Refusal("invalid_query", `The query is not valid: ${reason}`, { cause });

/** The place and the cure of the first mistake in a user's text, if one is found. */
export function mistakeIn(sparql: string): string | undefined {
  const mistake = findMistake(sparql, Object.keys(PREFIXES));
  return mistake && mistakeText(mistake);
}

/**
 * For a query that a store has refused. The store's own complaint is given if no mistake is found, and after the
 * mistake if the store `failed`, since the failure may have another cause.
 */
export function rejectedQuery(complaint: string, { text, shift }: PreparedQuery, failed = false): Refusal {
  const [mistake, words] = [mistakeIn(text.slice(shift)), plainComplaint(complaint, shift)];
  const failure = failed ? ` The server answered 500${words ? `: ${words}` : "."}` : "";
  return invalidQuery(mistake ? mistake + failure : words, complaint);
}

/** On one line, with the column corrected to match the user's own text. */
function plainComplaint(complaint: string, shift: number): string {
  const reason = complaint
    .replace(/\s+/g, " ")
    .trim()
    // Oxigraph lists all that could come next, mostly ranges of code points.
    .replace(/(?<=error at \d+:\d+: )expected .*/, "the store does not take what is here, or just before.")
    .replace(
      /(?:error at |line )(\d+)(?::|, column )(\d+)/i,
      (_, line: string, column: string) =>
        `line ${line}, column ${line === "1" ? Math.max(1, Number(column) - shift) : column}`,
    );
  return reason.length > 400 ? `${reason.slice(0, 400)}…` : reason;
}
