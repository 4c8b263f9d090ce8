// Runs the entailments' queries until nothing changes.
import { Store, type Term } from "oxigraph";
import { splitNquad, type Triple } from "../rdf/statement.js";
import { PREFIXES } from "../rdf/vocabulary.js";
import { constructed } from "./constructed.js";
import { LEVELS } from "./entailments.js";
import { membersOf, readOf } from "./reads.js";
import { type Derived, tooManyTriples } from "./task.js";

const NTRIPLES = "application/n-triples";
const LOAD = { format: NTRIPLES, lenient: true, no_transaction: true };
const PROLOGUE = `PREFIX rdfs: <${PREFIXES.rdfs}> PREFIX owl: <${PREFIXES.owl}>`;

/** Gives what follows from the quads and is not among them. */
export function infer(batches: string[][], level: keyof typeof LEVELS, maxTriples: number): Derived {
  const { entailments, mentions } = LEVELS[level];
  const store = new Store();
  for (const lines of batches)
    store.load(lines.map((line) => `${splitNquad(line).triple} .\n`).join(""), LOAD);

  const triples: Triple[] = [];
  for (let before = -1; triples.length > before;) {
    before = triples.length;
    for (const [head, body] of entailments) {
      const variables = head.match(/\?\w+/g)!.join(" ");
      const limit = maxTriples - triples.length + 1;
      const fresh = `{ SELECT DISTINCT ${variables} { ${body} } } FILTER NOT EXISTS { ${head} }`;
      const query = `${PROLOGUE} CONSTRUCT { ${head} } WHERE { ${fresh} } LIMIT ${limit}`;
      const found = store.query(query, { results_format: NTRIPLES }) as string;
      store.load(found, LOAD);
      for (const triple of constructed(found, "", maxTriples)) triples.push(triple);
      if (triples.length > maxTriples) throw tooManyTriples(maxTriples);
    }
  }

  const mentioned = `${PROLOGUE} SELECT DISTINCT ?class ?property { { ${mentions.join(" } UNION { ")} } }`;
  const alsoReads = (store.query(mentioned) as Map<string, Term>[]).flatMap((row) =>
    [...row].map(([name, { value }]) => (name === "class" ? membersOf(value) : readOf(value))),
  );
  return { triples, alsoReads: [...new Set(alsoReads)] };
}
