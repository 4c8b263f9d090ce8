// The ledger's files, runs and failures, a page at a time. A page may scan the ledger, so not on a thread that serves.
import { Refusal } from "../errors.js";
import type { ObjectState, StoredObject } from "../ledger/objects.js";
import { encodeKey, fileIri, locationOf } from "../rdf/iri.js";
import { pathOf } from "../rdf/path.js";
import type { FailedFile } from "./api.js";
import { knownSources } from "./choose-source.js";
import { failureToShow } from "./failure.js";
import { manifestOf, sourceIdOf } from "./history.js";
import type { Manifest } from "./manifest.js";
import { failures } from "./status.js";
import type { Workspace } from "./workspace.js";

/** An empty file may be held by a million objects. */
const OBJECTS_SHOWN = 100;

export interface Paging {
  source?: string;
  limit: number;
  /** The `next` of the page before. */
  after?: string;
}

export interface FileEntry {
  sha256: string;
  iri: string;
  name: string;
  size: number;
  media_type: string;
  objects: {
    source: string;
    key: string;
    path: string;
    state: ObjectState;
    modified_at: string;
    archive_path?: string;
    failed: boolean;
  }[];
}

const badCursor = () => new Refusal("bad_request", '"after" must be the "next" of an earlier page');

export function numberIn(after: string | undefined): number | undefined {
  if (after !== undefined && !/^\d{1,15}$/.test(after)) throw badCursor();
  return after === undefined ? undefined : Number(after);
}

/** The first objects that hold a file, in IRI order. */
export function holdersOf({ ledger }: Workspace, sha256: string): [StoredObject, ...StoredObject[]] {
  const [first, ...others] = ledger.objects.ofFile(sha256, OBJECTS_SHOWN);
  if (!first) throw new Refusal("unknown_file", `No file has the hash ${sha256}.`);
  return [first, ...others];
}

export const nameOf = ({ key }: StoredObject): string => key.slice(key.lastIndexOf("/") + 1);

export function fileEntry(
  workspace: Workspace,
  sha256: string,
  sources = knownSources(workspace),
): FileEntry {
  const holders = holdersOf(workspace, sha256);
  const [first] = holders;
  const objects = holders.map((object) => {
    const copy = object.archive && workspace.ledger.archives.copyKey(object.archive, sha256);
    return {
      source: sources.find(({ stored }) => stored?.id === object.sourceId)?.settings.name ?? "",
      key: object.key,
      path: pathOf(locationOf(object.iri)),
      state: object.state,
      modified_at: new Date(object.modifiedMs).toISOString(),
      archive_path: copy ? pathOf(object.archive + encodeKey(copy)) : undefined,
      failed: failureToShow(object) !== undefined,
    };
  });
  const { size, mediaType: media_type } = first;
  return { sha256, iri: fileIri(sha256), name: nameOf(first), size, media_type, objects };
}

/** In the order of their hashes, which no commit between two pages can disturb. */
export function filePage(
  workspace: Workspace,
  { source, key, limit, after }: Paging & { key?: string },
): { files: FileEntry[]; next?: string } {
  if (after !== undefined && !/^[0-9a-f]{64}$/.test(after)) throw badCursor();
  const { db, objects } = workspace.ledger;
  return db.read(() => {
    const sources = knownSources(workspace);
    const hashes = objects.hashesAfter(after ?? "", limit + 1, {
      sourceId: sourceIdOf(workspace, source),
      key,
    });
    return {
      files: hashes.slice(0, limit).map((sha256) => fileEntry(workspace, sha256, sources)),
      next: hashes.length > limit ? hashes[limit - 1] : undefined,
    };
  });
}

export type RunSummary = Omit<Manifest, "errors" | "warnings"> & { error?: Manifest["errors"][number] };

/** A manifest without its lists, which may hold 2,000 problems. */
export function summaryOf({ errors, ...manifest }: Manifest): RunSummary {
  const summary = { ...manifest, warnings: undefined, error: errors.find(({ key }) => key === null) };
  return summary;
}

export function runPage(
  workspace: Workspace,
  { source, limit, after }: Paging,
): { runs: RunSummary[]; next?: string } {
  const runs = workspace.ledger.runs.list(sourceIdOf(workspace, source), limit + 1, numberIn(after));
  return {
    runs: runs.slice(0, limit).map((run) => summaryOf(manifestOf(workspace, run))),
    next: runs.length > limit ? String(runs[limit - 1]!.id) : undefined,
  };
}

export function failurePage(
  workspace: Workspace,
  { source, limit, after }: Paging,
): { failures: FailedFile[]; next?: string } {
  const start = numberIn(after) ?? 0;
  const page: FailedFile[] = [];
  let index = 0;
  for (const failure of failures(workspace, source)) {
    if (page.length === limit) return { failures: page, next: String(index) };
    if (index++ >= start) page.push(failure);
  }
  return { failures: page };
}
