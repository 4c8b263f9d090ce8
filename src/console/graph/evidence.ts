// The statement nodes behind facts: each quotes the words of one passage.
import { endedFacts } from "./ended.js";
import { properties, ref, select, type Term } from "./sparql.js";
import { loadThings, type Thing, type Things } from "./things.js";

export interface Quote {
  statement: string;
  text: string;
  chunk: string;
  file: Thing;
  page?: string;
  /** For qm:related: the words that join the two. */
  verb?: string;
  role?: string;
  start?: string;
  end?: string;
  ended: boolean;
  /** From 0 to 1. Only a learned model gives one. */
  confidence?: number;
}

export interface Fact {
  subject: Term;
  property: string;
  object: Term;
  /** One of `count` passages that say so. Another than that one may have ended the fact. */
  backing?: { quote: Quote; count: number; ended: boolean };
}

export const factKey = ({ subject, property, object }: Fact) =>
  JSON.stringify([subject.value, property, object.value]);

const PARTS = [
  ...["qm:evidence", "qm:chunk", "qm:verb", "qm:ended", "qm:confidence"],
  ...["schema:roleName", "schema:startDate", "schema:endDate"],
];

/** Virtuoso spells it 1. */
const isTrue = (value?: string) => value === "true" || value === "1";

async function loadQuotes(statements: string[], signal: AbortSignal): Promise<Quote[]> {
  const of = await properties(statements, PARTS, signal);
  const chunks = statements.flatMap((statement) => of(statement, "qm:chunk"));
  const ofChunk = await properties(chunks, ["doc:isChunkOf", "qm:page"], signal);
  const things = await loadThings(
    chunks.flatMap((chunk) => ofChunk(chunk, "doc:isChunkOf")),
    signal,
  );
  return statements.map((statement) => {
    const said = (property: string) => of(statement, property)[0];
    const [chunk = "", confidence] = [said("qm:chunk"), said("qm:confidence")];
    const file = things(ofChunk(chunk, "doc:isChunkOf")[0] ?? chunk);
    return {
      statement,
      chunk,
      file,
      text: said("qm:evidence") ?? "",
      page: ofChunk(chunk, "qm:page")[0],
      verb: said("qm:verb"),
      role: said("schema:roleName"),
      start: said("schema:startDate"),
      end: said("schema:endDate"),
      ended: isTrue(said("qm:ended")),
      confidence: confidence ? Number(confidence) : undefined,
    };
  });
}

interface Wanted {
  /** Each binds ?statement, or its ?s, ?p and ?o. */
  patterns: string[];
  which: "current" | "ended" | "all";
  limit: number;
}

const FILTERS = { current: "FILTER (!BOUND(?ending))", ended: "FILTER BOUND(?ending)", all: "" };

/** Virtuoso fails on EXISTS outside a filter, so these are joined. */
const CIRCUMSTANCES = [
  "qm:ended ?ends",
  "schema:roleName ?role",
  "schema:startDate ?from",
  "schema:endDate ?until",
]
  .map((part) => `OPTIONAL { ?statement ${part} }`)
  .join(" ");

/** Three digits, lowest for the statement to quote: it agrees on whether the fact has ended, and has a role and a date. */
const RANK = [
  "(BOUND(?ending) && BOUND(?ends)) || (!BOUND(?ending) && !BOUND(?ends))",
  "BOUND(?role)",
  "BOUND(?from) || BOUND(?until)",
].map((test) => `IF(${test}, "0", "1")`);

/** The facts of the statements that match any of the patterns. Those with most passages come first. */
export async function backedFacts(
  { patterns, which, limit }: Wanted,
  signal: AbortSignal,
): Promise<{ facts: Fact[]; things: Things }> {
  const branches = patterns.map(
    (pattern) =>
      `{ ${pattern} . ?statement rdf:subject ?s ; rdf:predicate ?p ; rdf:object ?o ; qm:chunk ?chunk }`,
  );
  const rows = await select<"s" | "p" | "o" | "endings" | "first" | "count">(
    `SELECT ?s ?p ?o (COUNT(?ending) AS ?endings) (MIN(?ranked) AS ?first) (COUNT(DISTINCT ?statement) AS ?count) {
      ${branches.join(" UNION ")}
      OPTIONAL { ${endedFacts("?s", "?p", "?o")} } ${CIRCUMSTANCES} ${FILTERS[which]}
      BIND (CONCAT(${RANK.join(", ")}, STR(?statement)) AS ?ranked) }
    GROUP BY ?s ?p ?o ORDER BY DESC(?count) ?s ?p ?o LIMIT ${limit}`,
    signal,
  );
  const terms = rows.flatMap(({ s, p, o }) => [s, p, o]).filter(({ type }) => type === "uri");
  const [quotes, things] = await Promise.all([
    loadQuotes(
      rows.map(({ first }) => first.value.slice(RANK.length)),
      signal,
    ),
    loadThings(
      terms.map(({ value }) => value),
      signal,
    ),
  ]);
  const facts = rows.map(({ s, p, o, endings, count }, index) => ({
    subject: s,
    property: p.value,
    object: o,
    backing: { quote: quotes[index]!, count: Number(count.value), ended: Number(endings.value) > 0 },
  }));
  return { facts, things };
}

/** The other passages that say what this statement says. */
export async function otherQuotes(statement: string, limit: number, signal: AbortSignal): Promise<Quote[]> {
  const parts = "rdf:subject ?s ; rdf:predicate ?p ; rdf:object ?o";
  const rows = await select<"other">(
    `SELECT DISTINCT ?other { ${ref(statement)} ${parts} . ?other ${parts} ; qm:chunk ?chunk FILTER (?other != ${ref(statement)}) }
    ORDER BY ?other LIMIT ${limit}`,
    signal,
  );
  return loadQuotes(
    rows.map(({ other }) => other.value),
    signal,
  );
}
