// A SELECT over one source's graph, for a stage that needs its answer only when it may have changed.
import { RULE_LIMITS } from "../config/rule-schema.js";
import { toMs } from "../config/units.js";
import { hashJson } from "../pipeline/hash.js";
import type { Workspace } from "../workspace/workspace.js";
import { evaluate } from "./evaluate.js";
import { checkQuery } from "./query-check.js";
import { stillHolds } from "./reads.js";

export { checkQuery };

export interface LocalSelect {
  /** Its row in `ledger.readings`. A caller that discards the last rows must remove that too. */
  name: string;
  sparql: string;
  graph: string;
  /** It must judge a line in the same way at every call. */
  omit: (nquad: string) => boolean;
}

/**
 * Undefined if nothing that the query reads has changed since `done` was last called for this name, query and graph.
 * Call `done` once the rows have been used, or in the transaction that uses them. The message of an error is a phrase
 * to put after the query's name.
 */
export async function selectIfChanged(
  { ledger, dataDir }: Workspace,
  { name, sparql, graph, omit }: LocalSelect,
  signal: AbortSignal,
): Promise<{ rows: Record<string, string>[]; done(): void } | undefined> {
  const definition = hashJson([sparql, graph]);
  const sight = { sees: (other: string) => other === graph, omit };
  const last = ledger.readings.get(name);
  if (last?.definition === definition && stillHolds(ledger, last, sight)) return undefined;

  const reads = checkQuery(sparql, "SELECT");
  const evaluation = { dataDir, reads, sight, timeoutMs: toMs(RULE_LIMITS.timeout), signal };
  const { answer: rows, at } = await evaluate(evaluation, (calls) => calls.select(sparql));
  return { rows, done: () => ledger.readings.set({ name, definition, reads, ...at }) };
}
