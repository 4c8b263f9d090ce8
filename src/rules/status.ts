import type { Ledger } from "../ledger/ledger.js";
import type { Reading } from "../ledger/tables/readings.js";
import type { StoredRule } from "../ledger/tables/rules.js";
import type { RuleStatus } from "../workspace/api.js";
import type { Workspace } from "../workspace/workspace.js";
import { definitionOf, readingName, type Rule, rulesIn, sightOf } from "./definition.js";
import { unchangedUntil } from "./reads.js";

/** How far each rule's part of the log was searched. A daemon is asked for its status every second. */
const searched = new WeakMap<Ledger, Map<string, { from: string; to: Reading | undefined }>>();

/** The configured rules in order, then those that the next run will take out. */
export function ruleStatuses({ ledger, config }: Workspace): RuleStatus[] {
  const rules = rulesIn(config);
  const configured = rules.map((rule): RuleStatus => {
    const stored = ledger.rules.byName(rule.name);
    const state = stored?.failure ? "failed" : isCurrent(ledger, rule) ? "current" : "behind";
    return { name: rule.name, graph_name: rule.graph, configured: true, state, ...outputOf(stored) };
  });
  const removed = ledger.rules.all().flatMap((stored): RuleStatus[] => {
    const { name, graph } = stored;
    if (graph === null || rules.some((rule) => rule.name === name)) return [];
    return [{ name, graph_name: graph, configured: false, state: "behind", ...outputOf(stored) }];
  });
  return [...configured, ...removed];
}

const outputOf = (stored: StoredRule | undefined) => ({
  triples: stored?.triples ?? 0,
  violations: stored?.violations ?? undefined,
  error: stored?.failure,
});

function isCurrent(ledger: Ledger, rule: Rule): boolean {
  const reading = ledger.readings.get(readingName(rule));
  if (!reading || !hasDefinition(rule, reading.definition)) return false;
  if (!searched.has(ledger)) searched.set(ledger, new Map());
  const from = `${reading.definition} ${reading.token}`;
  const known = searched.get(ledger)!.get(rule.name);
  const start = known?.from === from ? known.to : reading;
  const head = start && unchangedUntil(ledger, start, sightOf(ledger, rule));
  searched.get(ledger)!.set(rule.name, { from, to: head && { ...reading, ...head } });
  return head !== undefined;
}

function hasDefinition(rule: Rule, definition: string): boolean {
  try {
    return definitionOf(rule) === definition;
  } catch {
    // `validate` reports a file that cannot be read.
    return false;
  }
}
