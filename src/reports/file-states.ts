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

/** As for a hit, a file has the best of the states that its objects give it: those of one source, if it is given. */
export function fileState(ledger: Ledger, sha256: string, sourceId?: number): FileState | undefined {
  const inSource = (limit?: number) =>
    holdersOf(ledger, sha256, limit).filter(
      ({ object }) => object.sourceId === (sourceId ?? object.sourceId),
    );
  const first = inSource();
  // Another source's copies may have taken all of the first places.
  const holders = first.length > 0 ? first : inSource(Number.MAX_SAFE_INTEGER).slice(0, MAX_PROBLEMS);
  for (const state of ["current", "replaced", "gone"] as const) {
    const alike = holders.filter((each) => stateIn(ledger, each) === state);
    if (!alike[0]) continue;
    const { replacedBy } = alike[0].object;
    const newest = replacedBy && ledger.objects.hashesStarting(replacedBy.slice(-16))[0];
    return {
      sha256,
      state,
      replaced_by: newest ? fileIri(newest) : undefined,
      failures: firstDistinct(alike.flatMap(failuresOf)),
      unread: firstDistinct(
        alike.flatMap(({ object, member }) => ledger.unread.ofFile(object.id, member?.sha256)),
      ),
    };
  }
  return undefined;
}

/** A container answers for its members too, and a member only for itself. */
const failuresOf = (holder: Holder): FileState["failures"] =>
  (holder.object.failure?.causes ?? [])
    .filter(({ key }) => !holder.member || key === holder.key)
    .map(({ step, code, message, key }) => ({ step, code, message, key }));

/** Copies of a file mostly have the same problems. */
const firstDistinct = <Problem>(problems: Problem[]): Problem[] =>
  [...new Map(problems.map((each) => [JSON.stringify(each), each])).values()].slice(0, MAX_PROBLEMS);

function stateIn({ stalls }: Ledger, { object }: Holder): FileState["state"] {
  if (object.replacedBy || object.surfaced) return "replaced";
  if (stateOf(object) === "gone") return "gone";
  const stall = stalls.get(object.sourceId, object.key);
  return stall && stall.version !== object.version ? "replaced" : "current";
}
