import { codeOf } from "../errors.js";
import type { Failure, StoredObject } from "../ledger/tables/objects.js";
import type { Subject } from "../pipeline/contract.js";
import type { Content } from "../workspace/content.js";
import { forgivesTimeout, type Verdict, verdictOf } from "./failure.js";
import type { Pass } from "./pass.js";

/** The `dueMs` of an object whose steps the next run is to look at again. */
export const DUE_NOW = 1;

/** The `dueMs` of an object about whose hash the store could not be asked. */
export const UNASKED = 0;

export function subjectOf(
  { sha256, size, mediaType, key, metadata }: Omit<Subject, "content">,
  content: Content,
): Subject {
  return { sha256, size, mediaType, key, metadata, places: content.places, content: () => content.get() };
}

/** An object that is linked to another program's File, or withdrawn, is run with `skip`. */
export async function runSteps(
  pass: Pass,
  object: Omit<Subject, "content">,
  content: Content,
  { earlier, failure, skip }: { earlier?: StoredObject; failure?: Failure; skip: boolean },
): Promise<Verdict> {
  if (skip || pass.pipeline.nodes.length === 0) return verdictOf([], []);
  // Workers fetch the bytes themselves.
  if (!pass.workers) await content.waitForRoom();
  const forgiveTimeout = forgivesTimeout(failure, pass.pipeline);
  const outcomes = await pass.runner.run({ ...subjectOf(object, content), forgiveTimeout }, pass.signal);
  pass.report.steps(object, outcomes);
  return verdictOf(outcomes, earlier ? pass.ledger.objects.links(earlier.id) : []);
}

/** Most errors cost one object. These would cost every one, so they end the run. */
export function rethrowIfFatal(pass: Pass, error: unknown): void {
  if (/^(disk_full|archive_missing|ledger_failed|ENOSPC|SQLITE_)/.test(codeOf(error) ?? "")) pass.stop(error);
  pass.signal.throwIfAborted();
}
