// Oxigraph is synchronous, can't be interrupted, never frees memory, and fails every call after a stack
// overflow. So it runs here, in a thread that can be replaced.
import { parentPort, workerData } from "node:worker_threads";
import { codeOf, messageOf, QuadmillError, Refusal } from "../../errors.js";
import type { GraphView } from "../../ledger/graph/graph-view.js";
import { openView } from "../../ledger/graph/open-view.js";
import { resultTooLarge } from "../query-limits.js";
import { rejectedQuery, type PreparedQuery } from "../query-text.js";
import { fullness, sizeWarning, storeTooLarge } from "../size-limit.js";
import { Snapshot } from "../snapshot.js";
import { wellFormed } from "../xml-results.js";
import type { Reply, WorkerSetup } from "./messages.js";
import { Mirror } from "./mirror.js";

const { dataDir, limits, sizeLimit } = workerData as WorkerSetup;
let mirror: Mirror | undefined;

// Oxigraph prints a stack trace before it traps. The caller is told in a reply.
console.error = () => undefined;

const send = (reply: Reply) => parentPort?.postMessage(reply);

// The next query comes only after this one's reply.
parentPort?.on("message", (query: PreparedQuery) => void serve(query));

async function serve(query: PreparedQuery): Promise<void> {
  let current: Mirror | undefined;
  try {
    const view = openView(dataDir);
    let snapshot: Snapshot | undefined;
    try {
      current = await catchUp(view, (snapshot = new Snapshot(view)));
    } finally {
      snapshot?.close();
      view.close();
    }
  } catch (error) {
    // Part of a change may have been applied.
    return send(failure(loadError(error), true));
  }
  send(current ? answer(current, query) : { kind: "stale" });
}

async function catchUp(view: GraphView, snapshot: Snapshot): Promise<Mirror | undefined> {
  const size = view.size();
  const warning = sizeWarning(size, sizeLimit);
  if (fullness(size, sizeLimit) > 1) throw storeTooLarge(warning);
  if (mirror && !mirror.follow(view)) return undefined;
  if (!mirror) {
    const [ledgerId, head, graphs] = [view.ledgerId, view.head(), view.graphs()];
    // Loading takes several times as long as reading.
    const batches = await snapshot.keep(() => view.quads());
    snapshot.thaw();
    mirror = new Mirror(
      { ledgerId, head: () => head, graphs: () => graphs, quads: () => batches },
      sizeLimit,
    );
  }
  send({ kind: "started", warning });
  return mirror;
}

function loadError(error: unknown): QuadmillError {
  if (error instanceof QuadmillError) return error;
  if (outOfMemory(error)) return storeTooLarge();
  return new QuadmillError(
    "store_failed",
    `The embedded store could not load the ledger: ${messageOf(error)}`,
  );
}

function answer(current: Mirror, query: PreparedQuery): Reply {
  let body: string;
  try {
    body = current.query(query);
  } catch (error) {
    if (codeOf(error) === "ERR_STRING_TOO_LONG") return failure(resultTooLarge(limits), true);
    // What Oxigraph reports, it reports as a plain Error. Anything else broke off in the middle of its code.
    if (error instanceof Error && error.name === "Error")
      return failure(rejectedQuery(error.message, query), false);
    const message =
      "The query broke the engine: it is nested too deeply, or needs too much memory. Simplify it.";
    return failure(new QuadmillError("query_crashed", message, { permanent: true }), true);
  }
  const bytes = Buffer.byteLength(body);
  // WebAssembly's memory never shrinks, so only a new worker gives back what a huge result took.
  if (bytes > limits.maxResultBytes) return failure(resultTooLarge(limits), bytes > 256e6);
  // A parser would read a raw carriage return as a line feed.
  if (query.mediaType.includes("xml")) body = body.replaceAll("\r", "&#13;");
  return { kind: "answered", body: wellFormed(body, query.mediaType) };
}

const outOfMemory = (error: unknown) => error instanceof Error && error.name === "RuntimeError";

function failure(error: QuadmillError, spent: boolean): Reply {
  const { code, message, permanent } = error;
  return { kind: "failed", code, message, permanent, refusal: error instanceof Refusal, spent };
}
