import { useEffect, useState } from "preact/hooks";
import { RequestError } from "./http.js";

export interface Load<T> {
  /** The last answer. It stays while the next is on its way, and when that fails. */
  data?: T;
  error?: Error;
  busy: boolean;
  reload: () => void;
}

const RETRY_MS = 2000;

/** The network or the daemon is away, as during a restart. */
const isPassing = (error?: Error) =>
  error instanceof RequestError && ["unreachable", "stopping"].includes(error.code);

/**
 * Loads when `inputs` change and, with `everyMs`, again and again while the tab can be seen. If the daemon does not
 * answer, it tries until it does.
 */
export function useLoad<T>(
  load: (signal: AbortSignal) => Promise<T>,
  inputs: unknown[] = [],
  everyMs?: (data: T | undefined) => number | undefined,
): Load<T> {
  const [state, setState] = useState<Omit<Load<T>, "reload">>({ busy: true });
  const [round, setRound] = useState(0);

  useEffect(() => {
    let known = state.data;
    const controller = new AbortController();
    const { signal } = controller;
    let timer: ReturnType<typeof setTimeout> | undefined;
    const turn = async () => {
      const outcome: { data?: T; error?: Error } = await load(signal).then(
        (data) => ({ data, error: undefined }),
        (error: Error) => ({ error }),
      );
      if (signal.aborted) return;
      setState((before) => ({ ...before, ...outcome, busy: false }));
      known = outcome.data ?? known;
      const ms = everyMs?.(known) ?? (isPassing(outcome.error) ? RETRY_MS : undefined);
      if (ms !== undefined) timer = setTimeout(whenSeen, ms);
    };
    const whenSeen = () => {
      if (document.hidden) document.addEventListener("visibilitychange", whenSeen, { once: true, signal });
      else void turn();
    };
    setState((before) => ({ ...before, busy: true }));
    void turn();
    return () => {
      controller.abort();
      clearTimeout(timer);
    };
  }, [...inputs, round]);

  return { ...state, reload: () => setRound((count) => count + 1) };
}
