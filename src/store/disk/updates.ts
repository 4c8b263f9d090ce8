// If a query's default graph is several graphs, Oxigraph matches a triple once for each graph that has it. So its own
// default graph gets one copy of each triple that any graph has, except the provenance graphs.
import { splitNquad } from "../../rdf/statement.js";
import type { Batch } from "../follower.js";
import type { Endpoint } from "../remote/endpoint.js";
import { dataOperations, guardEscapes } from "../remote/update-text.js";

/** Entries of the change log are gathered up to this size. A request is one transaction. */
const REQUEST_CHARS = 4_000_000;
const TRIPLES_IN_A_BLOCK = 200;

const copiesOf = (lines: string[], provenance: ReadonlySet<string>) =>
  lines.map(splitNquad).flatMap(({ triple, graph }) => (provenance.has(graph) ? [] : triple));

/** N-Quads for the bulk loader. */
export const withCopies = (lines: string[], provenance: ReadonlySet<string>): string =>
  lines.map((line) => `${line}\n`).join("") +
  copiesOf(lines, provenance)
    .map((triple) => `${triple} .\n`)
    .join("");

/** Safe to repeat, also from an earlier batch than the one at which it was cut off. */
export async function applyBatches(
  endpoint: Endpoint,
  batches: Iterable<Batch>,
  provenance: ReadonlySet<string>,
  signal: AbortSignal,
): Promise<void> {
  for (const { removed, added } of requestsOf(batches)) {
    const operations = [
      ...dataOperations("DELETE", removed),
      ...dataOperations("INSERT", added),
      ...insertCopies(copiesOf(added, provenance)),
      ...deleteCopies(removed, provenance),
    ];
    await endpoint.update(operations.join(" ;\n"), signal);
    await dropEmptied(endpoint, new Set(removed.map((line) => splitNquad(line).graph)), signal);
  }
}

function* requestsOf(batches: Iterable<Batch>): Iterable<Omit<Batch, "checkpoint">> {
  // For a quad that changes twice, the later change wins.
  const isAdded = new Map<string, boolean>();
  const request = () => {
    const lines = [...isAdded.keys()];
    return {
      removed: lines.filter((line) => !isAdded.get(line)),
      added: lines.filter((line) => isAdded.get(line)),
    };
  };
  let chars = 0;
  for (const { removed, added } of batches) {
    for (const line of removed) isAdded.set(line, false);
    for (const line of added) isAdded.set(line, true);
    for (const line of [...removed, ...added]) chars += line.length;
    if (chars < REQUEST_CHARS) continue;
    yield request();
    isAdded.clear();
    chars = 0;
  }
  if (isAdded.size > 0) yield request();
}

function* insertCopies(triples: string[]): Iterable<string> {
  for (let at = 0; at < triples.length; at += TRIPLES_IN_A_BLOCK)
    yield `INSERT DATA { ${triples
      .slice(at, at + TRIPLES_IN_A_BLOCK)
      .map(guardEscapes)
      .join(" .\n")} }`;
}

/** Provenance is checked too: a graph that came and went between two feeds had no known role. */
function deleteCopies(removed: string[], provenance: ReadonlySet<string>): string[] {
  if (removed.length === 0) return [];
  const rows = removed.map((line) => `(${guardEscapes(splitNquad(line).triple)})`);
  const others = [...provenance].map((graph) => `<${graph}>`).join(", ");
  return [
    `DELETE { ?s ?p ?o } WHERE { VALUES (?s ?p ?o) { ${rows.join("\n")} }
       FILTER NOT EXISTS { GRAPH ?g { ?s ?p ?o } FILTER (?g NOT IN (${others})) } }`,
  ];
}

/** Otherwise `GRAPH ?g {}` would still find their names. */
async function dropEmptied(endpoint: Endpoint, graphs: Set<string>, signal: AbortSignal): Promise<void> {
  if (graphs.size === 0) return;
  const names = [...graphs].map((graph) => `<${graph}>`).join(" ");
  const empty = await endpoint.select(
    `SELECT ?g { VALUES ?g { ${names} } FILTER NOT EXISTS { GRAPH ?g { ?s ?p ?o } } }`,
    signal,
  );
  if (empty.length > 0)
    await endpoint.update(empty.map(({ g }) => `DROP SILENT GRAPH <${g}>`).join(" ;\n"), signal);
}
