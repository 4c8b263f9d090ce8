import { useEffect, useState } from "preact/hooks";

export interface Load<T> {
  /** The last answer. It stays while the next is on its way, and when that fails. */
  data?: T;
  error?: Error;
  busy: boolean;
  reload: () => void;
}

/** Loads when `inputs` change and, with `everyMs`, again and again while the tab can be seen. */
export function useLoad<T>(
  load: (signal: AbortSignal) => Promise<T>,
  inputs: unknown[] = [],
  everyMs?: (data: T | undefined) => number | undefined,
): Load<T> {
  const [state, setState] = useState<Omit<Load<T>, "reload">>({ busy: true });
  const [round, setRound] = useState(0);

  useEffect(() => {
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
      const ms = everyMs?.(outcome.data);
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
