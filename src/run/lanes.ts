// How many objects a run works on at once.
import { setMaxListeners } from "node:events";
import { Semaphore } from "../pipeline/semaphore.js";
import type { Action, CursorAction } from "./plan.js";
import type { Tools } from "./process.js";

const SMALL_BYTES = 16 * 1024;
const SMALL_IN_A_LANE = 8;
/** Whoever sets less than the default wants few objects at once. */
const MIN_LANES = 32;

export interface Lanes {
  /** The most actions that may be under way or waiting for a lane. */
  width: number;
  run(action: Action | CursorAction, work: () => Promise<void>): Promise<void>;
}

/**
 * A source's `concurrency` bounds requests and memory. A small file in a folder, for built-in steps on this machine,
 * takes little of either. So several share a lane, which keeps batches full while the ledger commits.
 */
export function lanesOf({ source, archiver, workers, publisher, signal }: Tools): Lanes {
  const { concurrency } = source.settings;
  const isLocal =
    source.input.root.startsWith("file:") &&
    !(archiver ?? workers ?? publisher.remote) &&
    source.pipeline.nodes.every(({ code, network }) => "module" in code && !code.module.sources && !network);
  if (!isLocal || concurrency < MIN_LANES || source.pipeline.nodes.length === 0)
    return { width: concurrency, run: (_, work) => work() };

  const width = concurrency * SMALL_IN_A_LANE;
  setMaxListeners(0, signal);
  const lanes = new Semaphore(width);
  const isSmall = (action: Action | CursorAction) =>
    action.kind === "read" && (action.listed.size ?? Infinity) <= SMALL_BYTES;
  return { width, run: (action, work) => lanes.run(signal, work, isSmall(action) ? 1 : SMALL_IN_A_LANE) };
}
