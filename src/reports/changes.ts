// The quads that came and went between two points of the history. They are read an entry of the change log at a time.
import { setImmediate } from "node:timers/promises";
import { Refusal } from "../errors.js";
import { beforeHistory, seqOfPoint, startOf } from "../ledger/history/points.js";
import { splitNquad, splitTriple } from "../rdf/statement.js";
import type { ChangePage, ChangesOptions, QuadChange } from "../workspace/changes-api.js";
import type { Workspace } from "../workspace/workspace.js";
import { badCursor } from "./paging.js";

/** The entries after `seq` and up to `until`, less the first `skip` changes, as they were after so many erasures. */
type Cursor = Record<"seq" | "skip" | "until" | "erasures", number>;

const BATCH = 5000;

const erasuresOf = ({ ledger }: Workspace) => ledger.db.value<number>("SELECT erasures FROM ledger")!;

function firstCursor(workspace: Workspace, { since, until }: ChangesOptions): Cursor {
  const { ledger, dataDir } = workspace;
  const { db } = ledger;
  return db.read(() => {
    const seq = since === undefined ? startOf(db).seq : seqOfPoint(db, dataDir, since);
    const last = until === undefined ? ledger.log.head().seq : seqOfPoint(db, dataDir, until);
    if (seq > last)
      throw new Refusal("bad_points", `"since" (${since}) is after "until" (${until}). Swap them.`);
    return { seq, skip: 0, until: last, erasures: erasuresOf(workspace) };
  });
}

export function quadOf(nquad: string): Pick<QuadChange, "subject" | "predicate" | "object" | "graph"> {
  const { triple, graph } = splitNquad(nquad);
  const [subject, predicate, object] = splitTriple(triple);
  return {
    subject: subject.slice(1, -1),
    predicate: predicate.slice(1, -1),
    object: object.startsWith("<") ? object.slice(1, -1) : object,
    graph,
  };
}

/** A page, and the cursor of the next, if there are more changes. */
function read(workspace: Workspace, cursor: Cursor, limit: number): { changes: QuadChange[]; rest?: Cursor } {
  const { db, log, history } = workspace.ledger;
  return db.read(() => {
    const start = startOf(db);
    if (cursor.seq < start.seq) throw beforeHistory("By now, the rest of these changes", start);
    if (cursor.erasures !== erasuresOf(workspace))
      throw new Refusal(
        "history_changed",
        "A file was forgotten while the changes were read. Ask again from the start.",
      );

    const changes: QuadChange[] = [];
    let { skip } = cursor;
    for (const { seq, run, added, removed } of log.entriesAfter(cursor.seq)) {
      if (seq > cursor.until) break;
      const count = removed.length + added.length;
      const commit = count > 0 ? history.commitOf(seq)! : undefined;
      for (let index = skip; commit && index < count; index++) {
        if (changes.length === limit) return { changes, rest: { ...cursor, seq: seq - 1, skip: index } };
        changes.push({
          commit: commit.seq,
          run,
          time: new Date(commit.timeMs).toISOString(),
          change: index < removed.length ? "removed" : "added",
          ...quadOf(removed[index] ?? added[index - removed.length]!),
        });
      }
      skip = 0;
    }
    return { changes };
  });
}

export async function* changes(
  workspace: Workspace,
  options: ChangesOptions,
  signal: AbortSignal,
): AsyncIterable<QuadChange[]> {
  for (let cursor: Cursor | undefined = firstCursor(workspace, options); cursor;) {
    signal.throwIfAborted();
    const { changes, rest } = read(workspace, cursor, BATCH);
    if (changes.length > 0) yield changes;
    cursor = rest;
    await setImmediate();
  }
}

/** The first page fixes the end, so that the pages end although runs go on. */
export function changePage(
  workspace: Workspace,
  { limit, after, ...options }: ChangesOptions & { limit: number; after?: string },
): ChangePage {
  const cursor = after === undefined ? firstCursor(workspace, options) : parseCursor(after);
  const { changes, rest } = read(workspace, cursor, limit);
  return { changes, next: rest && [rest.seq, rest.skip, rest.until, rest.erasures].join("-") };
}

function parseCursor(after: string): Cursor {
  if (!/^\d{1,15}(-\d{1,15}){3}$/.test(after)) throw badCursor();
  const [seq = 0, skip = 0, until = 0, erasures = 0] = after.split("-").map(Number);
  return { seq, skip, until, erasures };
}
