// Which of the sources that an archive has records of is the one being run.
import {
  chooseToRestore,
  isExactly,
  listOf,
  type RecordedSource,
  recordedSources,
  resembles,
  unclaimed,
} from "../../archive/recorded-sources.js";
import { describeSource, type Records } from "../../archive/records.js";
import { codeOf } from "../../errors.js";
import { type RunContext, storedSource } from "../context.js";

export interface Identified {
  /** Recorded sources, other than this one, whose objects it is to take in. */
  taken: RecordedSource[];
  /** The source is new to this ledger, and another ledger has recorded one like it. */
  archivedByAnother: boolean;
}

export const NOTHING: Identified = { taken: [], archivedByAnother: false };

/** Does anything only on a rebuild, or on a source's first visit to an archive. The source may get a recorded one's id. */
export async function identify(run: RunContext, records: Records): Promise<Identified> {
  const { ledger, summary } = run;
  const source = storedSource(run);
  const { compared, format1Ms } = ledger.origins.position(source.id, records.archive);
  if (!source.rebuilding && (compared || format1Ms !== null)) return NOTHING;
  const wanted = describeSource(source);
  const recorded = await recordedSources(records).catch((error: unknown) => {
    // Another source's damaged record is no reason to stop an ordinary run.
    if (source.rebuilding || codeOf(error) !== "bad_record") throw error;
    return [];
  });
  const others = unclaimed(ledger, recorded);
  // An ordinary run takes only what this very ledger wrote, before it was restored to a time without the source.
  const taken = source.rebuilding
    ? chooseToRestore(ledger, recorded, wanted, { stored: source, id: source.rebuildFrom ?? undefined })
    : others.filter(({ ledgerId, description }) => ledgerId === ledger.id && isExactly(wanted, description));

  const leftOut = others
    .filter(({ description }) => resembles(wanted, description) || description.root === wanted.root)
    .filter((other) => taken.length === 0 || (!taken.includes(other) && mayHaveMoved(other, taken)));
  if (source.rebuilding && leftOut.length > 0) {
    const message = `The archive has sources that resemble this one, and were not taken. If one is this source as it was, rebuild with its --source-id: ${listOf(leftOut)}.`;
    summary.warnOfRun("other_sources", message);
  }
  const archivedByAnother =
    taken.length === 0 &&
    !run.source.stored &&
    others.some(({ description }) => resembles(wanted, description));

  // With the recorded source's id, this ledger adds to the same records, which a backup can later catch up with.
  const same = taken.find(({ ledgerId, description }) => ledgerId && isExactly(wanted, description));
  if (!same || ledger.origins.isRecorded(source.id)) return { taken, archivedByAnother };
  ledger.sources.setUid(source.id, same.id);
  return { taken: taken.filter((other) => other !== same), archivedByAnother };
}

/** Format 1 had no ids, so there a source that moved looks like two. */
const mayHaveMoved = (other: RecordedSource, taken: RecordedSource[]) =>
  [other, ...taken].every(({ ledgerId }) => ledgerId === undefined);
