// Turns a CONSTRUCT query's answer into the ledger's triples, which have no blank nodes.
import { Parser, type Quad, type Term } from "n3";
import { hashJson } from "../pipeline/hash.js";
import { toStatement } from "../rdf/canonical.js";
import type { Triple } from "../rdf/statement.js";
import { tooManyTriples } from "./task.js";

const isBlank = (term: Term) => term.termType === "BlankNode";

export function constructed(ntriples: string, base: string, maxTriples: number): Triple[] {
  // Count before parsing, which takes far more memory.
  const lines = new Set(ntriples.split("\n"));
  lines.delete("");
  if (lines.size > maxTriples) throw tooManyTriples(maxTriples);
  const quads = new Parser({ format: "N-Triples" }).parse([...lines].join("\n"));
  const names = nameBlankNodes(quads);
  return [...new Set(quads.map((quad) => toStatement(quad, (label) => `${base}#node/${names.get(label)}`)))];
}

/**
 * Names each blank node by a hash of the triples around it, and around the blank nodes that it is linked to. Only
 * nodes of one solution can be linked, so a name does not change when other solutions come and go.
 */
function nameBlankNodes(quads: Quad[]): Map<string, string> {
  const around = new Map<string, Quad[]>();
  const blanksOf = ({ subject, object }: Quad) => [subject, object].filter(isBlank).map(({ value }) => value);
  for (const quad of quads)
    for (const label of blanksOf(quad)) around.set(label, [...(around.get(label) ?? []), quad]);

  const names = new Map<string, string>();
  for (const start of around.keys()) {
    if (names.has(start)) continue;
    const linked = new Set([start]);
    for (const label of linked) for (const other of around.get(label)!.flatMap(blanksOf)) linked.add(other);
    // Each round lets a name depend on triples one link further away.
    for (let round = 0; round < linked.size; round++) {
      const next = [...linked].map((label) => {
        const spell = (term: Term) =>
          isBlank(term) ? [term.value === label, names.get(term.value) ?? ""] : term.id;
        const said = around
          .get(label)!
          .map(({ subject, predicate, object }) => JSON.stringify([subject, predicate, object].map(spell)));
        return [label, hashJson(said.sort()).slice(0, 32)] as const;
      });
      for (const [label, name] of next) names.set(label, name);
    }
  }
  return names;
}
