// Whether a file's facts can be taken at their word: it may have failed, been replaced, or left its source.
import type { Ledger } from "../ledger/ledger.js";
import type { Cause } from "../ledger/tables/objects.js";
import { stateOf } from "../ledger/tables/phases.js";
import type { UnreadNote } from "../ledger/tables/unread.js";
import { fileIri } from "../rdf/iri.js";
import type { Workspace } from "../workspace/workspace.js";
import { type Holder, holdersOf } from "./browse.js";

const MAX_PROBLEMS = 20;

export interface FileState {
  sha256: string;
  state: "current" | "replaced" | "gone";
  /** The newest version, unless that could not be committed. */
  replaced_by?: string;
  failures: Pick<Cause, "step" | "code" | "message" | "key">[];
  unread: Omit<UnreadNote, "kept">[];
}

/** Hashes that no file has are left out. */
export function fileStates({ ledger }: Workspace, hashes: string[]): FileState[] {
  return ledger.db.read(() => [...new Set(hashes)].flatMap((sha256) => fileState(ledger, sha256) ?? []));
}

/** As for a hit, a file has the best of the states that its objects give it. */
function fileState(ledger: Ledger, sha256: string): FileState | undefined {
  const holders = holdersOf(ledger, sha256);
  for (const state of ["current", "replaced", "gone"] as const) {
    const holder = holders.find((each) => stateIn(ledger, each) === state);
    if (!holder) continue;
    const { object, member } = holder;
    const newest = object.replacedBy && ledger.objects.hashesStarting(object.replacedBy.slice(-16))[0];
    // A container answers for its members too, and a member only for itself.
    const causes = (object.failure?.causes ?? []).filter(({ key }) => !member || key === holder.key);
    return {
      sha256,
      state,
      replaced_by: newest ? fileIri(newest) : undefined,
      failures: causes
        .slice(0, MAX_PROBLEMS)
        .map(({ step, code, message, key }) => ({ step, code, message, key })),
      unread: ledger.unread.ofFile(object.id, member?.sha256).slice(0, MAX_PROBLEMS),
    };
  }
  return undefined;
}

function stateIn({ stalls }: Ledger, { object }: Holder): FileState["state"] {
  if (object.replacedBy || object.surfaced) return "replaced";
  if (stateOf(object) === "gone") return "gone";
  const stall = stalls.get(object.sourceId, object.key);
  return stall && stall.version !== object.version ? "replaced" : "current";
}
