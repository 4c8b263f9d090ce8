import { setMaxListeners } from "node:events";
import { setTimeout } from "node:timers/promises";
import { QuadmillError } from "../errors.js";
import type { Reading } from "./storage.js";

const FIRST_DELAY_MS = 200;
const LONGEST_DELAY_MS = 20_000;

/** A fault that may be gone a moment later. */
export class Fault extends QuadmillError {
  /** The least that the server asked us to wait. */
  retryAfterMs = 0;
}

/** Rejects with the signal's own reason, which Node's timers would wrap. */
export async function pause(ms: number, signal: AbortSignal): Promise<void> {
  setMaxListeners(0, signal);
  await setTimeout(ms, undefined, { signal }).catch(() => signal.throwIfAborted());
}

const abortListeners = new WeakMap<AbortSignal, Set<() => void>>();

/** Until the returned function is called. For each of many requests, a signal's own listeners are too slow. */
export function onAbort(signal: AbortSignal, listener: () => void): () => void {
  let listeners = abortListeners.get(signal);
  if (!listeners) {
    const all = (listeners = new Set<() => void>());
    abortListeners.set(signal, all);
    setMaxListeners(0, signal);
    signal.addEventListener("abort", () => all.forEach((each) => each()));
  }
  listeners.add(listener);
  if (signal.aborted) listener();
  return () => void listeners.delete(listener);
}

/** Stops waiting for work that takes no signal. */
export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const stopListening = onAbort(signal, () => reject(signal.reason as Error));
    void work.then(resolve, reject).finally(stopListening);
  });
}

/** Tries again after each Fault, and after nothing else. */
export async function retrying<T>(
  attempt: (retries: number) => Promise<T>,
  maxRetries: number,
  signal: AbortSignal,
): Promise<T> {
  for (let retries = 0; ; retries++) {
    signal.throwIfAborted();
    try {
      return await attempt(retries);
    } catch (error) {
      signal.throwIfAborted();
      if (!(error instanceof Fault) || retries >= maxRetries) throw error;
      const backoffMs = Math.min(FIRST_DELAY_MS * 2 ** retries, LONGEST_DELAY_MS);
      const askedMs = Math.min(error.retryAfterMs, LONGEST_DELAY_MS);
      await pause(askedMs + backoffMs * (0.5 + Math.random() / 2), signal);
    }
  }
}

export interface Opened {
  reading: Reading;
  close(): unknown;
}

/**
 * Implements `Reader.read`, given a way to open the object. If the body breaks, the result of `consume` is discarded,
 * even if it caught the error. Errors that `consume` throws itself are never retried, even if they are another
 * storage's Faults.
 */
export async function readRetrying<T>(
  open: () => Promise<Opened | undefined>,
  consume: (reading: Reading) => Promise<T>,
  maxRetries: number,
  signal: AbortSignal,
): Promise<T | undefined> {
  const attempt = async (): Promise<PromiseSettledResult<T> | undefined> => {
    const opened = await open();
    if (!opened) return undefined;
    const breaks: unknown[] = [];
    async function* watched(body: AsyncIterable<Buffer>) {
      try {
        for await (const chunk of body) {
          // A consumer's pipeline throws its own errors in here; they say nothing of the body.
          try {
            yield chunk;
          } catch {
            return;
          }
        }
      } catch (error) {
        breaks.push(error);
        throw error;
      }
    }
    const use = async () => consume({ ...opened.reading, body: watched(opened.reading.body) });
    const [outcome] = await Promise.allSettled([use()]);
    const broken = breaks.length > 0;
    await opened.close();
    if (broken) throw breaks[0];
    return outcome;
  };
  const outcome = await retrying(attempt, maxRetries, signal);
  if (outcome?.status === "rejected") throw outcome.reason;
  return outcome?.value;
}

/** Whether an object store that answered with this status may do better on another try. */
export const isPassing = (status: number): boolean =>
  status === 408 || status === 429 || (status >= 500 && status !== 501);
