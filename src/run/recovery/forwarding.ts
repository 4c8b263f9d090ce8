// A backup knows nothing of an archive that its source took on later. So the former archive's records name it.
import type { OriginRecord } from "../../archive/records.js";
import { writeForwarding } from "../../archive/write-origins.js";
import { codeOf } from "../../errors.js";
import { pathOf } from "../../rdf/path.js";
import { archivingOf, type RunContext } from "../context.js";

export async function forwardFormerArchives(run: RunContext): Promise<void> {
  const { ledger, profile, source, signal } = run;
  for (const { archive } of ledger.origins.positionsInUse(profile.sourceId)) {
    if (archive === source.archive?.root) continue;
    await writeForwarding(archivingOf(run), archive).catch((error: unknown) => {
      // It may be out of reach, or read-only.
      if (signal.aborted || codeOf(error) === undefined) throw error;
    });
  }
}

/** That archive is not read unasked: a trial copy of the data folder may have made it. */
export function warnOfLaterArchive(
  { ledger, profile, source, summary }: RunContext,
  { archive, movedTo }: OriginRecord,
): void {
  const known = [source.archive?.root, ...ledger.origins.recordedIn(profile.sourceId)];
  if (movedTo === undefined || known.includes(movedTo)) return;
  const message = `The records in ${pathOf(archive)} say that this source went on with the archive ${pathOf(movedTo)}. What it consumed there is missing from the graph. To bring that back, set output_path to that archive and run "quadmill rebuild".`;
  summary.warnOfRun("later_archive", message);
}
