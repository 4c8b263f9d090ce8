import { nameOfGraphList } from "../../ledger/tables/sources.js";
import { type RunContext, storedSource } from "../context.js";

/**
 * A quad that names a provenance graph or a rule's graph goes to its source's graph instead. When a source or a rule
 * comes or goes, those graphs change, so the steps that named any graph are looked at again.
 */
export function followReservedGraphs(run: RunContext): void {
  const { source, ledger, committer } = run;
  const { id, reservedGraphs } = storedSource(run);
  if (reservedGraphs === nameOfGraphList(source.reservedGraphs)) return;
  for (const object of ledger.objects.namingGraphs(id))
    if (object.due !== "ask_store") committer.add({ kind: "update", object: { ...object, due: "now" } });
  committer.flush();
  ledger.write(() => ledger.sources.setReservedGraphs(id, source.reservedGraphs));
}
