// Runs the entailments' queries until nothing changes.
import { Store, type Term } from "oxigraph";
import type { Reads } from "../ledger/tables/readings.js";
import { splitNquad, type Triple } from "../rdf/statement.js";
import { PREFIXES } from "../rdf/vocabulary.js";
import { constructed } from "./constructed.js";
import { LEVELS } from "./entailments.js";
import { covers, membersOf, readOf } from "./reads.js";
import type { Derived } from "./task.js";

const NTRIPLES = "application/n-triples";
const LOAD = { format: NTRIPLES, lenient: true, no_transaction: true };
const PROLOGUE = `PREFIX rdfs: <${PREFIXES.rdfs}> PREFIX owl: <${PREFIXES.owl}>`;

/** Gives what follows from the quads and is not among them. It stops once the schema needs more than was loaded. */
export function infer(
  batches: string[][],
  level: keyof typeof LEVELS,
  loaded: Reads,
  maxTriples: number,
): Derived {
  const { entailments, mentions } = LEVELS[level];
  const store = new Store();
  for (const lines of batches)
    store.load(lines.map((line) => `${splitNquad(line).triple} .\n`).join(""), LOAD);

  const triples: Triple[] = [];
  for (let before = -1; ;) {
    const alsoReads = mentioned(store, mentions);
    // This comes before the limit, since a triple that seems new may be among those that were not loaded.
    if (!covers(loaded, alsoReads)) return { triples: [], alsoReads };
    if (triples.length === before || triples.length > maxTriples) return { triples, alsoReads };
    before = triples.length;
    for (const [head, body] of entailments) {
      const variables = head.match(/\?\w+/g)!.join(" ");
      const fresh = `{ SELECT DISTINCT ${variables} { ${body} } } FILTER NOT EXISTS { ${head} }`;
      const query = `${PROLOGUE} CONSTRUCT { ${head} } WHERE { ${fresh} } LIMIT ${maxTriples + 1 - triples.length}`;
      const found = store.query(query, { results_format: NTRIPLES }) as string;
      store.load(found, LOAD);
      for (const triple of constructed(found, "", Infinity)) triples.push(triple);
    }
  }
}

function mentioned(store: Store, mentions: string[]): string[] {
  const query = `${PROLOGUE} SELECT DISTINCT ?class ?property { { ${mentions.join(" } UNION { ")} } }`;
  const reads = (store.query(query) as Map<string, Term>[]).flatMap((row) =>
    [...row].map(([name, { value }]) => (name === "class" ? membersOf(value) : readOf(value))),
  );
  return [...new Set(reads)];
}
