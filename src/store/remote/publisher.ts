import { QuadmillError } from "../../errors.js";
import type { Change, GraphView, Position } from "../../ledger/graph/graph-view.js";
import { Snapshot } from "../snapshot.js";
import { frozen } from "../with-view.js";
import type { Endpoint } from "./endpoint.js";
import { Marker, outlineOf, type Checkpoint, type Outline } from "./marker.js";
import { dataOperation } from "./update-text.js";

const MAX_ROUNDS = 3;

export interface Publication {
  endpoint: Endpoint;
  /** Not frozen. The caller holds the publisher's lock. */
  view: GraphView;
  maxRequestBytes: number;
  signal: AbortSignal;
  onPublished?: (position: Position) => void;
  /** Sends every quad, even to a store that says it has them. */
  resend?: boolean;
}

/** The state of the ledger that the store is being brought to. */
interface Goal {
  head: Position;
  outline: Outline;
  /** For each source's graph, a pattern that the store matches if it still has that graph. */
  witnesses: string[];
}

function goalOf(view: GraphView): Goal {
  const witnesses = view.graphs().sources.flatMap((graph) => {
    const triple = view.witness(graph);
    return triple ? `GRAPH <${graph}> { ${triple} }` : [];
  });
  return { head: view.head(), outline: outlineOf(view), witnesses };
}

/**
 * Brings the store to the ledger's head, or to a later one. It may be cut off anywhere: the marker tells the next
 * call what is left.
 */
export async function publish(publication: Publication): Promise<void> {
  const { endpoint, view, signal, onPublished } = publication;
  let goal = frozen(view, () => goalOf(view));
  let refilled = false;
  for (let round = 0; ; round++) {
    const { head, outline } = goal;
    const isHead = (at?: Position) => at?.seq === head.seq && at.token === head.token;
    // Also read after the last update, since only this shows that the store kept all of them.
    const marker = await Marker.read(endpoint, outline, signal);
    if (head.seq === 0 && outline.sources.length === 0) return;
    let at = publication.resend && round === 0 ? undefined : marker.inStepAt;
    if (isHead(at) && !refilled && (await lacksGraph(publication, goal))) at = undefined;
    // After an update, a server's own spelling of a root is no reason to send it again.
    if (isHead(at) && (round > 0 || marker.namesSources)) return onPublished?.(head);
    if (round === MAX_ROUNDS) {
      throw new QuadmillError(
        "store_inconsistent",
        "The store does not show the updates that it accepted. Check that store.query_url and store.update_url " +
          "belong to one dataset, and that no copy of this data folder publishes to it.",
      );
    }
    const snapshot = new Snapshot(view);
    try {
      goal = goalOf(view);
      marker.describe(goal.outline);
      if (at && (await follow(publication, snapshot, marker, at))) continue;
      await refill(publication, snapshot, marker);
      refilled = true;
    } finally {
      snapshot.close();
    }
  }
}

/** The marker is in a provenance graph, so it still stands after a source's own graph was dropped. */
async function lacksGraph({ endpoint, signal }: Publication, { witnesses }: Goal): Promise<boolean> {
  if (witnesses.length === 0) return false;
  return (await endpoint.select(`SELECT (1 AS ?held) { ${witnesses.join(" ")} }`, signal)).length === 0;
}

/** The log after that position, if it reaches it. */
async function keepLog(
  { view, signal }: Publication,
  snapshot: Snapshot,
  at: Position,
): Promise<Iterable<Change> | undefined> {
  return view.changesAfter(at) && (await snapshot.copy(() => view.changesAfter(at)!, signal));
}

/** Sends the log after that position; false, with the snapshot still frozen, if the log does not reach it. */
async function follow(
  publication: Publication,
  snapshot: Snapshot,
  marker: Marker,
  at: Position,
): Promise<boolean> {
  const changes = await keepLog(publication, snapshot, at);
  if (!changes) return false;
  snapshot.thaw();
  const updates = new Updates(publication, marker, { ...at, complete: true });
  for (const { seq, token, added, removed } of changes) {
    await updates.put(removed, "DELETE");
    await updates.put(added, "INSERT");
    updates.checkpoint = { seq, token, complete: true };
  }
  await updates.flush();
  return true;
}

async function refill(publication: Publication, snapshot: Snapshot, marker: Marker): Promise<void> {
  const { view, signal, onPublished } = publication;
  const head = view.head();
  // An attempt that was cut off may have sent quads that have been retracted since.
  const position = marker.positions.find((at) => view.changesAfter(at));
  const changes = position && (await keepLog(publication, snapshot, position));
  const batches = await snapshot.copy(() => view.quads(), signal);
  snapshot.thaw();

  const updates = new Updates(publication, marker, { ...(position ?? head), complete: false });
  for (const { removed } of changes ?? []) await updates.put(removed, "DELETE");
  updates.checkpoint = { ...head, complete: false };
  await updates.flush();
  // If this attempt is cut off too, the next will need the log from here on.
  onPublished?.(head);

  for (const lines of batches) await updates.put(lines, "INSERT");
  updates.checkpoint = { ...head, complete: true };
  await updates.flush();
}

/** Gathers changes into requests of bounded size, each of which also moves the marker. */
class Updates {
  /** Where the store is once it has everything that was put so far. */
  checkpoint: Checkpoint;
  readonly #publication: Publication;
  readonly #marker: Marker;
  /** The last word on each quad. */
  readonly #pending = new Map<string, "DELETE" | "INSERT">();
  #bytes = 0;

  constructor(publication: Publication, marker: Marker, checkpoint: Checkpoint) {
    this.#publication = publication;
    this.#marker = marker;
    this.checkpoint = checkpoint;
  }

  async put(lines: readonly string[], verb: "DELETE" | "INSERT"): Promise<void> {
    for (const line of lines) {
      const bytes = Buffer.byteLength(line);
      if (this.#bytes > 0 && this.#bytes + bytes > this.#publication.maxRequestBytes) await this.flush();
      this.#pending.set(line, verb);
      this.#bytes += bytes;
    }
  }

  async flush(): Promise<void> {
    const pending = [...this.#pending];
    this.#pending.clear();
    this.#bytes = 0;
    const data = (["DELETE", "INSERT"] as const).flatMap((verb) =>
      dataOperation(
        verb,
        pending.filter((entry) => entry[1] === verb).map(([line]) => line),
      ),
    );
    // The marker goes last, for a server that does not apply a request as a whole.
    const operations = [...data, ...this.#marker.moveTo(this.checkpoint)];
    await this.#publication.endpoint.update(operations.join(" ;\n"), this.#publication.signal);
  }
}
