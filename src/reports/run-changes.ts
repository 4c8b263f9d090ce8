// What one run changed: the files, and from the history the facts.
import { unescape } from "node:querystring";
import { beforeHistory, startOf } from "../ledger/history/points.js";
import type { Ledger } from "../ledger/ledger.js";
import type { KeyChangeKind } from "../ledger/tables/runs.js";
import { OWN_RELATIONS } from "../own-relations.js";
import { fileIri, provenanceGraph } from "../rdf/iri.js";
import { foldText } from "../fold.js";
import { splitNquad, splitTriple } from "../rdf/statement.js";
import { doc, PREFIXES, qm, rdf, schema } from "../rdf/vocabulary.js";
import type { QuadChange } from "../workspace/changes-api.js";
import type { Workspace } from "../workspace/workspace.js";
import { holdersOf } from "./browse.js";
import { quadOf } from "./changes.js";
import { findRun, manifestOf } from "./history.js";
import { badCursor, containing, numberIn, type Order, type Paging } from "./paging.js";
import { tallyOfRun } from "./run-page.js";

export interface RunChangePaging extends Paging {
  id: string;
  change?: KeyChangeKind;
  key?: string;
  order?: Order<"key">;
}

export function runChangePage(workspace: Workspace, query: RunChangePaging) {
  const { ledger } = workspace;
  const { id, change, key = "", order, limit, after } = query;
  const offset = numberIn(after) ?? 0;
  const run = findRun(workspace, id);
  const counts = tallyOfRun(workspace, manifestOf(workspace, run)) ?? ledger.runs.tally(run.id);
  return ledger.db.read(() => {
    const only = { change, key: foldText(key.trim()), descending: order === "-key" };
    const found = ledger.runs.changesOf(run.id, only, { offset, limit: limit + 1 });
    const changes = found.slice(0, limit).map(({ change, key, before, after }) => {
      const sha256 = (after ?? before)!;
      const holders = holdersOf(ledger, sha256, 3);
      const other = holders.find((each) => each.key !== key && each.object.phase !== "gone");
      return {
        ...{ change, key, before: before ?? undefined, after: after ?? undefined },
        file: holders.length > 0 ? fileIri(sha256) : undefined,
        also_at: other?.key,
      };
    });
    return { counts, changes, next: found.length > limit ? String(offset + limit) : undefined };
  });
}

export interface RunFactPaging extends Paging {
  id: string;
  change?: QuadChange["change"];
  contains?: string;
}

/** A page ends after so many quads, however few were facts, since other reports wait meanwhile. */
const MAX_READ = 500_000;

export function runFactPage(workspace: Workspace, query: RunFactPaging) {
  const { ledger } = workspace;
  const run = manifestOf(workspace, findRun(workspace, query.id));
  const matches = containing(query.contains);
  return ledger.db.read(() => {
    const span = spanOf(ledger, run.run_id, Date.parse(run.started_at));
    let { seq: from, skip } = cursorIn(query.after, span.from);
    const facts: Omit<QuadChange, "commit" | "run" | "time">[] = [];
    let read = 0;
    for (const { seq, run: by, added, removed } of ledger.log.entriesAfter(from)) {
      if (seq > span.until) break;
      if (read > MAX_READ) return { facts, next: `${from}-0` };
      read += added.length + removed.length;
      const quads = by === run.run_id ? [...removed, ...added] : [];
      const isFact = factsAmong(quads, provenanceGraph(run.graph_name));
      for (let index = skip; index < quads.length; index++) {
        const change = index < removed.length ? "removed" : "added";
        if (change !== (query.change ?? change) || !isFact(quads[index]!)) continue;
        const quad = quadOf(quads[index]!);
        if (![quad.subject, quad.predicate, quad.object].some((term) => matches(spelled(term)))) continue;
        if (facts.length === query.limit) return { facts, next: `${from}-${index}` };
        facts.push({ change, ...quad });
      }
      [from, skip] = [seq, 0];
    }
    return { facts };
  });
}

/** The entries of the change log that were made while it ran. Some may be another source's. */
function spanOf({ db, history }: Ledger, runId: string, startedMs: number) {
  const start = startOf(db);
  const from = history.seqAt(startedMs);
  const until = db.value<number>("SELECT seq FROM history_runs WHERE uuid = ?", runId);
  if (from === undefined || until === undefined) throw beforeHistory(`The start of the run ${runId}`, start);
  return { from, until };
}

function cursorIn(after: string | undefined, earliest: number): { seq: number; skip: number } {
  if (after !== undefined && !/^\d{1,15}-\d{1,15}$/.test(after)) throw badCursor();
  const [seq = earliest, skip = 0] = after?.split("-").map(Number) ?? [];
  if (seq < earliest) throw badCursor();
  return { seq, skip };
}

/** An entity's IRI has its name, percent-encoded. */
const spelled = (term: string) => (term.includes("%") ? unescape(term) : term);

const BOOKKEEPING = new Set(
  [doc("Chunk"), qm("Mention"), qm("Object"), rdf("Statement")].map((iri) => `<${iri}>`),
);
const FILE_OR_REPORT = /^<urn:(sha256:\w+>|quadmill:rule:[^#]+#(report>|result\/|shape\/))/;
const OWN_PROPERTIES = [PREFIXES.doc, PREFIXES.qm, schema("mentions>")].map((start) => `<${start}`);
const OWN_FACTS = new Set(OWN_RELATIONS.map((name) => `<${qm(name)}>`));

/** Facts are what files say of the world: not provenance, a rule's report, or what describes files and passages. */
function factsAmong(nquads: string[], provenance: string): (nquad: string) => boolean {
  const type = `<${rdf("type")}>`;
  const bookkeeping = new Set<string>();
  for (const nquad of nquads) {
    const [subject, predicate, object] = splitTriple(splitNquad(nquad).triple);
    if (predicate === type && BOOKKEEPING.has(object)) bookkeeping.add(subject);
  }
  return (nquad) => {
    const { triple, graph } = splitNquad(nquad);
    const [subject, predicate] = splitTriple(triple);
    if (graph === provenance || bookkeeping.has(subject) || FILE_OR_REPORT.test(subject)) return false;
    return OWN_FACTS.has(predicate) || !OWN_PROPERTIES.some((start) => predicate.startsWith(start));
  };
}
