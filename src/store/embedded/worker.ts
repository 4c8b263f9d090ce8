// Oxigraph is synchronous, can't be interrupted, never frees memory, and fails every call after a stack
// overflow. So it runs here, in a thread that can be replaced.
import { parentPort, workerData } from "node:worker_threads";
import { codeOf, messageOf, QuadmillError } from "../../errors.js";
import type { GraphView } from "../../ledger/graph/graph-view.js";
import { openView } from "../../ledger/graph/open-view.js";
import { connect } from "../../rpc.js";
import { resultTooLarge } from "../query-limits.js";
import type { QueryReads } from "../query-reads.js";
import { rejectedQuery, type PreparedQuery } from "../query-text.js";
import { fullness, partTooLarge, sizeWarning, storeTooLarge } from "../size-limit.js";
import { Snapshot } from "../snapshot.js";
import { keepingReturns, wellFormed } from "../xml-results.js";
import type { EngineCalls, EngineEvents, EngineSetup } from "./engine.js";
import { Mirror } from "./mirror.js";
import { isWhole, quadsOfPart } from "./part.js";

/** Starting a thread takes longer than loading a small part of the past. One serves for such parts up to this share of the limit. */
const REUSE_SHARE = 1 / 16;

const { dataDir, limits, sizeLimit } = workerData as EngineSetup;
let mirror: Mirror | undefined;
let loadedForOneQuery = false;
let usable = true;
/** Oxigraph may still hold all of this, although only the last load is used. */
const everLoaded = { quads: 0, chars: 0 };

// Oxigraph prints a stack trace before it crashes. The caller gets an error instead.
console.error = () => undefined;

const events = connect<EngineEvents>(parentPort!, {
  catchUp,
  query: answer,
  isUsable: () => usable,
} satisfies EngineCalls);

async function catchUp(only?: PreparedQuery): ReturnType<EngineCalls["catchUp"]> {
  const hasRoom = only?.asOf !== undefined && fullness(everLoaded, sizeLimit) < REUSE_SHARE;
  if (loadedForOneQuery && !hasRoom) return { stale: true };
  loadedForOneQuery = only !== undefined;
  const reads = only && (await import("../query-reads.js")).readsOfQuery(only);
  let view: GraphView | undefined;
  let snapshot: Snapshot | undefined;
  try {
    view = openView(dataDir);
    snapshot = new Snapshot(view);
    if (reads && (only.asOf !== undefined || !isWhole(reads))) {
      mirror = await load(view, snapshot, reads, only.asOf);
      return { stale: false };
    }
    const size = view.size();
    const warning = sizeWarning(size, sizeLimit);
    if (fullness(size, sizeLimit) > 1) throw storeTooLarge(warning);
    if (mirror && !mirror.follow(view)) return { stale: true };
    mirror ??= await load(view, snapshot, reads);
    return { stale: false, warning };
  } catch (error) {
    throw loadError(error);
  } finally {
    snapshot?.close();
    view?.close();
  }
}

async function load(view: GraphView, snapshot: Snapshot, reads?: QueryReads, asOf?: number): Promise<Mirror> {
  const state = asOf === undefined ? view : view.asOf(asOf);
  const [ledgerId, head, graphs] = [view.ledgerId, view.head(), state.graphs()];
  // Loading takes several times as long as reading, so the quads are copied and the ledger is released first.
  const batches = await snapshot.copy(() => withinLimit(reads ? quadsOfPart(state, reads) : state.quads()));
  snapshot.thaw();
  return new Mirror(
    { ledgerId, head: () => head, graphs: () => graphs, quads: () => reported(batches) },
    sizeLimit,
  );
}

function* withinLimit(batches: Iterable<string[]>): Generator<string[]> {
  const size = { quads: 0, chars: 0 };
  for (const lines of batches) {
    size.quads += lines.length;
    for (const line of lines) size.chars += line.length;
    if (loadedForOneQuery && fullness(size, sizeLimit) > 1) throw partTooLarge(sizeLimit);
    void events.progress.asEvent({ stage: "read", quads: size.quads });
    yield lines;
  }
  everLoaded.quads += size.quads;
  everLoaded.chars += size.chars;
}

function* reported(batches: Iterable<string[]>): Generator<string[]> {
  let quads = 0;
  for (const lines of batches) {
    yield lines;
    void events.progress.asEvent({ stage: "loaded", quads: (quads += lines.length) });
  }
}

function loadError(error: unknown): QuadmillError {
  if (error instanceof QuadmillError) return error;
  // This is how WebAssembly runs out of memory.
  if (error instanceof Error && error.name === "RuntimeError") return storeTooLarge();
  return new QuadmillError(
    "store_failed",
    `The embedded store could not load the ledger: ${messageOf(error)}`,
  );
}

function answer(query: PreparedQuery): string {
  let body: string;
  try {
    body = mirror!.query(query);
  } catch (error) {
    const tooLong = codeOf(error) === "ERR_STRING_TOO_LONG";
    // Oxigraph reports a bad query as a plain Error. Any other kind means that its code was cut off midway.
    if (!tooLong && error instanceof Error && error.name === "Error")
      throw rejectedQuery(error.message, query);
    usable = false;
    if (tooLong) throw resultTooLarge(limits);
    const message =
      "The query broke the engine: it is nested too deeply, or needs too much memory. Simplify it.";
    throw new QuadmillError("query_crashed", message, { permanent: true });
  }
  const bytes = Buffer.byteLength(body);
  if (bytes > limits.maxResultBytes) {
    // WebAssembly's memory never shrinks, so only a new worker gives back what a huge result took.
    if (bytes > 256e6) usable = false;
    throw resultTooLarge(limits);
  }
  return wellFormed(keepingReturns(body, query.mediaType), query.mediaType);
}
