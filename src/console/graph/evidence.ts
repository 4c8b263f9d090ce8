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
}

export interface Fact {
  subject: Term;
  property: string;
  object: Term;
  /** One of `count` passages that say so. */
  backing?: { quote: Quote; count: number };
}

export const factKey = ({ subject, property, object }: Fact) =>
  JSON.stringify([subject.value, property, object.value]);

async function loadQuotes(statements: string[], signal: AbortSignal): Promise<Quote[]> {
  const of = await properties(statements, ["qm:evidence", "qm:chunk"], signal);
  const chunks = statements.flatMap((statement) => of(statement, "qm:chunk"));
  const ofChunk = await properties(chunks, ["doc:isChunkOf", "qm:page"], signal);
  const things = await loadThings(
    chunks.flatMap((chunk) => ofChunk(chunk, "doc:isChunkOf")),
    signal,
  );
  return statements.map((statement) => {
    const [chunk = ""] = of(statement, "qm:chunk");
    const file = things(ofChunk(chunk, "doc:isChunkOf")[0] ?? chunk);
    return {
      statement,
      chunk,
      file,
      text: of(statement, "qm:evidence")[0] ?? "",
      page: ofChunk(chunk, "qm:page")[0],
    };
  });
}

/**
 * The facts of the statements that match any of the patterns, which bind ?statement. Those with most passages come
 * first.
 */
export async function backedFacts(
  patterns: string[],
  limit: number,
  signal: AbortSignal,
): Promise<{ facts: Fact[]; things: Things }> {
  const branches = patterns.map(
    (pattern) =>
      `{ ${pattern} . ?statement rdf:subject ?s ; rdf:predicate ?p ; rdf:object ?o ; qm:chunk ?chunk }`,
  );
  const rows = await select<"s" | "p" | "o" | "first" | "count">(
    `SELECT ?s ?p ?o (MIN(STR(?statement)) AS ?first) (COUNT(DISTINCT ?statement) AS ?count) { ${branches.join(" UNION ")}
      FILTER NOT EXISTS { ${endedFacts("?s", "?p", "?o")} } }
    GROUP BY ?s ?p ?o ORDER BY DESC(?count) ?s ?p ?o LIMIT ${limit}`,
    signal,
  );
  const ends = rows.flatMap(({ s, o }) => [s, o]).filter(({ type }) => type === "uri");
  const [quotes, things] = await Promise.all([
    loadQuotes(
      rows.map(({ first }) => first.value),
      signal,
    ),
    loadThings(
      ends.map(({ value }) => value),
      signal,
    ),
  ]);
  const facts = rows.map(({ s, p, o, count }, index) => ({
    subject: s,
    property: p.value,
    object: o,
    backing: { quote: quotes[index]!, count: Number(count.value) },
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
