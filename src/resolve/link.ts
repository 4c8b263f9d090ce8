// Ties names to the resources that the user's link query gives.
import type { Graph } from "../ledger/graph/graphs.js";
import type { Ledger } from "../ledger/ledger.js";
import { fromJson } from "../ledger/packing.js";
import { Names } from "../ledger/tables/names.js";
import type { Decisions } from "../steps/resolve/decisions.js";
import { formOf, withoutLegalForm } from "./forms.js";
import { kindOf, type Named } from "./match.js";

/** Starts the key of a label whose legal form was taken off. No form has it. */
const SHORTENED = "~ ";

/** A label that several resources have links to none. */
function targetsOf(rows: { iri: string; label: string }[]): Map<string, string> {
  const targets = new Map<string, string | undefined>();
  for (const { iri, label } of rows) {
    const form = formOf(label);
    // The label does not say whether it is a person's, and only a person's form is without a title.
    for (const key of [form, formOf(label, "Person"), SHORTENED + withoutLegalForm(form)])
      targets.set(key, targets.has(key) && targets.get(key) !== iri ? undefined : iri);
  }
  return new Map([...targets].flatMap(([key, iri]) => (iri === undefined ? [] : [[key, iri] as const])));
}

const withLegalForm = (names: Names, bare: string) =>
  names.longerThan(bare).flatMap(({ name, reason }) => (reason === "legal form" ? names.get(name)! : []));

/** Either the name or the label may lack a legal form, as long as that leaves no choice between two companies. */
export function targetOf(names: Names, named: Named): string | undefined {
  const exact = names.linkTarget(named.form);
  const bare = withoutLegalForm(named.form);
  const near = names.linkTarget(SHORTENED + bare);
  if (exact || !near || kindOf([named]) !== "Organization") return exact;
  const { size } = new Set(withLegalForm(names, bare).map(({ form }) => form));
  if (bare === named.form) return size === 0 ? near : undefined;
  return size === 1 ? names.linkTarget(bare) : undefined;
}

/** The names whose target may depend on this form. */
export const namesAround = (names: Names, form: string): string[] =>
  [...names.having("form", form), ...withLegalForm(names, form)].map(({ name }) => name);

export const isLinked = (names: Names, bare: string): boolean =>
  names.linkTarget(SHORTENED + bare) !== undefined;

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
      if (resolution.linkAnswered(graph.id, linkChanges)) setTargets(ledger, graph, targets);
    });
  }
}

/** The query stays due. */
export const dropLinks = (ledger: Ledger, graph: Graph): void =>
  ledger.write(() => setTargets(ledger, graph, new Map()));

function setTargets({ db, resolution }: Ledger, graph: Graph, targets: Map<string, string>): void {
  const names = new Names(db, graph.id);
  const changed = names.setLinkTargets(targets).map((key) => key.replace(SHORTENED, ""));
  if (changed.length === 0) return;
  // A decision may name a label that no file mentions.
  const decided = Object.values(JSON.parse(resolution.settings(graph.id)!.decisions) as Decisions).flat(2);
  for (const name of [...changed.flatMap((form) => namesAround(names, form)), ...decided])
    resolution.enqueue(graph.id, "name", name);
}
