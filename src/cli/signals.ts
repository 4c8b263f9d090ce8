import { constants } from "node:os";

/** Aborted by the first SIGINT or SIGTERM, so that finished work can be committed. A second exits at once. */
export function stopSignal(onStop?: () => void): AbortSignal {
  const controller = new AbortController();
  const handle = (name: NodeJS.Signals) => {
    if (controller.signal.aborted) process.exit(128 + constants.signals[name]);
    onStop?.();
    controller.abort();
  };
  process.on("SIGINT", handle).on("SIGTERM", handle);
  return controller.signal;
}
