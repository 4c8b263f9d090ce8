// What the parts of a run are given. No field is set again once the run has begun.
import type { Archiver } from "../archive/archiver.js";
import type { Archiving } from "../archive/write-origins.js";
import type { Ledger } from "../ledger/ledger.js";
import type { Profile, StoredSource } from "../ledger/tables/sources.js";
import type { Spool } from "../workspace/spool.js";
import type { Committer } from "./committer.js";
import { isFatal } from "./failure.js";
import type { Policy } from "./plan.js";
import type { Publisher } from "./publisher.js";
import type { PreparedSource } from "./start/prepare.js";
import type { ManifestBuilder } from "./summary/manifest-builder.js";

/** What it takes to judge a source without changing anything: all that a dry run has. */
export interface Survey {
  readonly source: PreparedSource;
  readonly ledger: Ledger;
  readonly profile: Profile;
  readonly policy: Policy;
  readonly summary: ManifestBuilder;
  readonly signal: AbortSignal;
}

export interface RunContext extends Survey {
  readonly committer: Committer;
  readonly publisher: Publisher;
  readonly spool: Spool;
  readonly archiver?: Archiver;
  /** Ends the run, keeping what is finished. */
  readonly stop: (error: unknown) => void;
}

/** Throws if the run is over, or if this error ends it. Any other error costs only the object that met it. */
export function rethrowIfFatal(run: RunContext, error: unknown): void {
  if (isFatal(error)) run.stop(error);
  run.signal.throwIfAborted();
}

export function archivingOf({ source, ledger, profile, signal }: Survey): Archiving {
  return { ledger, source: { id: profile.sourceId }, archiveAt: source.archiveAt, signal };
}

/** The source's row as it is now: catching up may change its id in the archive. */
export const storedSource = ({ ledger, profile }: Survey): StoredSource =>
  ledger.sources.byId(profile.sourceId)!;
