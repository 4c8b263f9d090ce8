// The files, a page at a time.
import { paged } from "../ledger/database.js";
import type { FileFilter, FileOrder, ListedFile } from "../ledger/tables/file-list.js";
import { knownSources } from "../workspace/choose-source.js";
import type { Workspace } from "../workspace/workspace.js";
import { type FileEntry, fileEntry } from "./browse.js";
import { fileState } from "./file-states.js";
import { sourceIdOf } from "./history.js";
import { badCursor, directionOf, type Order, type Paging } from "./paging.js";

export interface FilePaging extends Paging, Pick<FileFilter, "key" | "state"> {
  /** The order of hashes is stable, even if there is a commit between two pages. */
  order?: "hash" | Order<FileOrder>;
}

type State = NonNullable<FileFilter["state"]>;

interface ListedEntry extends FileEntry {
  listed?: { source: string; key: string; modified_at: string; states: State[] };
}

/** Some of the candidates for a state prove not to be in it, and each batch is a scan. */
const CANDIDATES = 2000;

export function filePage(workspace: Workspace, query: FilePaging): { files: ListedEntry[]; next?: string } {
  const { state, limit } = query;
  return workspace.ledger.db.read(() => {
    const sourceId = sourceIdOf(workspace, query.source);
    const found: Candidate[] = [];
    for (const candidate of candidates(workspace, query, state ? CANDIDATES : limit + 1)) {
      if (state && !statesOf(workspace, candidate.sha256, sourceId).includes(state)) continue;
      if (found.push(candidate) > limit) break;
    }
    const sources = knownSources(workspace);
    const files = found.slice(0, limit).map(({ sha256, listed }) => ({
      ...fileEntry(workspace, sha256, sources),
      listed: listed && {
        source: sources.find(({ stored }) => stored?.id === listed.sourceId)?.settings.name ?? "",
        key: listed.key,
        modified_at: new Date(listed.modifiedMs).toISOString(),
        states: statesOf(workspace, sha256, sourceId),
      },
    }));
    return { files, next: found.length > limit ? cursorOf(found[limit - 1]!) : undefined };
  });
}

interface Candidate {
  sha256: string;
  listed?: ListedFile;
}

function* candidates(workspace: Workspace, query: FilePaging, batch: number): Generator<Candidate> {
  const { source, key, state, order = "hash", after } = query;
  const { fileList } = workspace.ledger;
  const only = { sourceId: sourceIdOf(workspace, source), key, state };
  if (order === "hash") {
    if (after !== undefined && !/^[0-9a-f]{64}$/.test(after)) throw badCursor();
    for (const sha256 of paged<string>((last) => fileList.hashesAfter(last ?? after ?? "", batch, only)))
      yield { sha256 };
    return;
  }
  const direction = directionOf(order);
  const start = after === undefined ? undefined : parseCursor(after, direction.by);
  let isLast = false;
  for (const listed of paged<ListedFile>((last) => {
    const page = isLast ? [] : fileList.inOrder(direction, last ?? start, batch, only);
    isLast = page.length < batch;
    return page;
  }))
    yield { sha256: listed.sha256, listed };
}

/** A cursor is a hash. In any other order the rank follows it, in a form that needs no escaping. */
const cursorOf = ({ sha256, listed }: Candidate) =>
  sha256 + (listed ? Buffer.from(String(listed.rank)).toString("base64url") : "");

function parseCursor(after: string, by: FileOrder): Pick<ListedFile, "rank" | "sha256"> {
  const text = Buffer.from(after.slice(64), "base64url").toString();
  const rank = by === "path" ? text : Number(text);
  if (!/^[0-9a-f]{64}[\w-]+$/.test(after) || Number.isNaN(rank)) throw badCursor();
  return { sha256: after.slice(0, 64), rank };
}

function statesOf({ ledger }: Workspace, sha256: string, sourceId?: number): State[] {
  const { state, replaced_by, failures, unread } = fileState(ledger, sha256, sourceId)!;
  // With no successor, it was replaced by a version that could not be committed.
  const failed = failures.length > 0 || (state === "replaced" && replaced_by === undefined);
  const states = {
    failed,
    unread: unread.length > 0,
    replaced: state === "replaced",
    gone: state === "gone",
  };
  return (Object.keys(states) as State[]).filter((name) => states[name]);
}
