import { setMaxListeners } from "node:events";

/**
 * Runs `work` with a controller that aborts when any of `signals` does. Unlike AbortSignal.any, it leaves
 * nothing behind on a signal that lives as long as the daemon.
 */
export async function withLinkedAbort<T>(
  signals: readonly AbortSignal[],
  work: (controller: AbortController) => Promise<T>,
): Promise<T> {
  for (const signal of signals) signal.throwIfAborted();
  const controller = new AbortController();
  const abort = (event: Event) => controller.abort((event.target as AbortSignal).reason);
  setMaxListeners(Infinity, controller.signal, ...signals);
  for (const signal of signals) signal.addEventListener("abort", abort);
  try {
    return await work(controller);
  } finally {
    for (const signal of signals) signal.removeEventListener("abort", abort);
  }
}
