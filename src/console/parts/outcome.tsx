// What became of a query that the user ran: it is running, was cancelled, failed, or has its answer.
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { api } from "../api.js";
import { RequestError } from "../http.js";
import { useLoad } from "../use-load.js";
import { type Answer, AnswerCard, loadAnswer } from "./answer.js";
import { Problem } from "./frame.js";
import { STORE_DOUBTS } from "./live-graph.js";

export interface Sent {
  query: string;
  at?: string;
  /** Higher for each press of Run. */
  id: number;
}

interface Props {
  sent: Sent;
  /** True if the editor now shows what the message is about. */
  showRefusal: (message: string) => boolean;
}

/** For Back. Only one is kept, since an answer may be large. */
let latest: { id: number; answer: Answer } | undefined;
let highestShown = 0;

/** Scrolls to an element, unless a good part of the screen shows it already. */
function reveal(element: HTMLElement | null): void {
  const { top = 0, bottom = 0 } = element?.getBoundingClientRect() ?? {};
  if (top < 0 || (top > innerHeight * 0.7 && bottom > innerHeight))
    element?.scrollIntoView({ block: "start" });
}

export function Outcome({ sent: { query, at, id }, showRefusal }: Props) {
  const box = useRef<HTMLDivElement>(null);
  // After Back, the reader's own place counts.
  const [isNew] = useState(() => id > highestShown && Boolean((highestShown = id)));
  const [cancelled, setCancelled] = useState(false);
  const load = useLoad(
    async (signal) => {
      if (cancelled) return undefined;
      if (latest?.id !== id) latest = { id, answer: await loadAnswer(query, signal) };
      return latest.answer;
    },
    [cancelled],
  );
  const { data: answer, error, busy } = load;
  // A server that was wiped answers as if the graph were empty. The past is read from the ledger, and not from it.
  const { data: store } = useLoad(async (signal) => (at ? undefined : api.store(signal)), [Boolean(answer)]);

  useLayoutEffect(() => {
    if (!isNew || cancelled) return;
    // A quick refusal should not have taken the reader away from the editor first.
    if (busy) {
      const timer = setTimeout(() => reveal(box.current), 500);
      return () => clearTimeout(timer);
    }
    const isMistake = error instanceof RequestError && error.code === "invalid_query";
    if (!isMistake || !showRefusal(error.message)) reveal(box.current);
  }, [busy]);

  return (
    <div ref={box} class="outcome">
      {cancelled ? (
        <div class="notice" role="status">
          <span>
            {at || store?.remote === false
              ? "The query was cancelled."
              : "Quadmill no longer waits for the answer. A SPARQL server cannot be told to stop, so it may run the query to its end."}
          </span>
        </div>
      ) : busy ? (
        <div class="notice" role="status">
          <span>The query is running…</span>
          <button onClick={() => setCancelled(true)}>Cancel</button>
        </div>
      ) : error ? (
        <Problem error={error} />
      ) : (
        answer && <AnswerCard id={id} answer={answer} doubt={store && STORE_DOUBTS[store.state]} />
      )}
    </div>
  );
}
