// Ties names to the resources that the user's link query gives.
import type { Graph } from "../ledger/graph/graphs.js";
import type { Ledger } from "../ledger/ledger.js";
import { fromJson } from "../ledger/packing.js";
import { Names } from "../ledger/tables/names.js";
import { formOf } from "./forms.js";

/** A label that several resources have links to none. */
function targetsOf(rows: { iri: string; label: string }[]): Map<string, string> {
  const targets = new Map<string, string | undefined>();
  for (const { iri, label } of rows) {
    // The label does not say whether it is a person's, and only a person's form is without a title.
    for (const form of [formOf(label), formOf(label, "Person")])
      targets.set(form, targets.has(form) && targets.get(form) !== iri ? undefined : iri);
  }
  return new Map([...targets].flatMap(([form, iri]) => (iri === undefined ? [] : [[form, iri] as const])));
}

/** Asks the query again if what it reads has changed, and queues the names whose resource is another now. */
export async function updateLinks(ledger: Ledger, graph: Graph, signal: AbortSignal): Promise<void> {
  const { resolution } = ledger;
  // Another run may commit while the query is being answered. Then it is asked again.
  while (resolution.linkIsDue(graph.id)) {
    const { link, linkReads, linkChanges } = resolution.settings(graph.id)!;
    const triples = resolution.triplesForLink(graph.id, fromJson<string[]>(linkReads));
    const targets = targetsOf(
      link === null
        ? []
        : await (await import("./link-query.js")).answerLink(link, graph.iri, triples, signal),
    );
    ledger.write(() => {
      if (!resolution.linkAnswered(graph.id, linkChanges)) return;
      const names = new Names(ledger.db, graph.id);
      for (const form of names.setLinkTargets(targets))
        for (const { name } of names.having("form", form)) resolution.enqueue(graph.id, "name", name);
    });
  }
}
