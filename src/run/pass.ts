import type { Ledger } from "../ledger/ledger.js";
import type { StoredObject } from "../ledger/tables/objects.js";
import type { Profile, StoredSource } from "../ledger/tables/sources.js";
import type { Runner } from "../pipeline/contract.js";
import { encodeKey, locationOf } from "../rdf/iri.js";
import type { Archiver } from "../archive/archiver.js";
import type { Committer } from "./committer.js";
import type { Place } from "../workspace/content.js";
import type { Workers } from "../workers/delegate.js";
import type { IdSet } from "../workspace/id-set.js";
import type { Job } from "./start/prepare.js";
import type { Publisher } from "./publisher.js";
import type { Report } from "./summary/report.js";
import type { Spool } from "../workspace/spool.js";

/** What it takes to judge a source without changing anything: all that a dry run has. */
export interface Survey extends Job {
  ledger: Ledger;
  profile: Profile;
  report: Report;
  signal: AbortSignal;
  /** The objects whose keys were listed. */
  seen: IdSet;
  /** Keys that were listed and have a stall. */
  stalled: Set<string>;
}

/** What the stages of a run share. */
export interface Pass extends Survey {
  runId: number;
  source: StoredSource;
  spool: Spool;
  runner: Runner;
  archiver?: Archiver;
  workers?: Workers;
  committer: Committer;
  publisher: Publisher;
  /** Its archive has records of a source like this one, which another ledger wrote. */
  archivedByAnother?: boolean;
  /** Ends the run, keeping what is finished. */
  stop(error: unknown): void;
}

export const locationAt = ({ input }: Pick<Job, "input">, key: string): string => input.root + encodeKey(key);

/** False for an object that was read before its source moved. */
export const isHere = (job: Pick<Job, "input">, object: StoredObject): boolean =>
  locationOf(object.iri) === locationAt(job, object.key);

/** Where an object's content may be found without a listing: in its source, then in its archive. */
export function placesOf(job: Pick<Survey, "input" | "archiveAt" | "ledger">, object: StoredObject): Place[] {
  const copy = object.archive && job.ledger.archives.copyKey(object.archive, object.sha256);
  return [
    ...(object.state === "present" && isHere(job, object) ? [{ storage: job.input, key: object.key }] : []),
    ...(copy ? [{ storage: job.archiveAt(object.archive!), key: copy }] : []),
  ];
}
