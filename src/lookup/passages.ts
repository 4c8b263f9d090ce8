// Which chunks are about an entity, for search.
import { findEntity } from "./find.js";
import { distinct, iriTerm, isIri, type Select, values } from "./select.js";
import { loadProperties, NAMING, namesOf } from "./things.js";

const MAX_CHUNKS = 10_000;

export interface Passages {
  names: string[];
  /** By IRI, how many statements about the entity each chunk has. Those with most come first. */
  chunks: Map<string, number>;
  /** Set if `chunks` is not all of them. Gives those of the candidates that mention the entity. */
  among?: (candidates: string[]) => Promise<string[]>;
}

export async function passagesAbout(select: Select, name: string): Promise<Passages> {
  const { iris } = await findEntity(select, name);
  const of = await loadProperties(select, iris, NAMING);
  const patterns = [
    "?chunk schema:mentions ?it",
    "?chunk schema:about ?it",
    "?statement rdf:subject ?it ; qm:chunk ?chunk",
    "?statement rdf:object ?it ; qm:chunk ?chunk",
  ].map((pattern) => `{ ${values("?it", iris)} ${pattern} }`);
  const rows = await select<"count", "chunk">(
    `SELECT ?chunk (COUNT(DISTINCT ?statement) AS ?count) { ${patterns.join(" UNION ")} }
    GROUP BY ?chunk ORDER BY DESC(?count) ?chunk LIMIT ${MAX_CHUNKS}`,
  );

  async function among(candidates: string[]): Promise<string[]> {
    const found = await select<"chunk">(
      `SELECT DISTINCT ?chunk { ${values("?chunk", candidates.filter(isIri))} ?chunk ?p ?it
        FILTER (?p IN (schema:mentions, schema:about) && ?it IN (${iris.map(iriTerm).join(", ")})) }`,
    );
    return found.map(({ chunk }) => chunk.value);
  }
  return {
    names: distinct(iris.flatMap((iri) => namesOf(of, iri))),
    chunks: new Map(rows.flatMap(({ chunk, count }) => (chunk ? [[chunk.value, Number(count.value)]] : []))),
    among: rows.length === MAX_CHUNKS ? among : undefined,
  };
}
