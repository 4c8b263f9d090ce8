// Around every page that reads the graph. It says when the store cannot be trusted, where an empty answer would
// otherwise pass for the truth, and has the page load again when the graph has changed.
import { type ComponentChildren, createContext } from "preact";
import { useContext, useRef } from "preact/hooks";
import { api, type SourceList, type StoreState } from "../api.js";
import { href } from "../route.js";
import { useLoad } from "../use-load.js";
import { Notice } from "./frame.js";

const Live = createContext({ revision: 0, isWhole: true });

/** As `useLoad`, and again after a run that changed the graph. */
export const useGraph = <T,>(load: (signal: AbortSignal) => Promise<T>, inputs: unknown[] = []) =>
  useLoad(load, [...inputs, useContext(Live).revision]);

/** For words such as "The graph is empty", which are true only if the store has the whole graph. */
export const IfWhole = ({ children }: { children: ComponentChildren }) =>
  useContext(Live).isWhole ? <>{children}</> : null;

/** How often a value has changed since it was first known. */
function useChanges(value: string | undefined): number {
  const seen = useRef({ value, count: 0 }).current;
  if (value !== undefined && seen.value !== undefined && value !== seen.value) seen.count++;
  seen.value = value ?? seen.value;
  return seen.count;
}

/** Undefined during a run, so that a page does not shift at each commit. */
function settledState(status?: SourceList): string | undefined {
  if (!status || status.sources.some(({ running }) => running)) return undefined;
  const changing = status.sources.map(({ last_run: run }) =>
    run && run.counts.quads_added + run.counts.quads_removed > 0 ? run.run_id : "",
  );
  return [status.quads, ...changing].join();
}

export function LiveGraph({ status, children }: { status?: SourceList; children: ComponentChildren }) {
  const settled = settledState(status);
  const { data: store, error } = useLoad(api.store, [], (last) =>
    last?.state === "current" ? 15_000 : 3000,
  );
  const isWhole = store?.state !== "incomplete" && store?.state !== "unreachable";
  const revision = useChanges(settled) + useChanges(store && String(isWhole));
  // During a run it is always a little behind.
  const isNews = !isWhole || (store?.state === "behind" && settled !== undefined);
  return (
    <Live.Provider value={{ revision, isWhole: isWhole && Boolean(store ?? error) }}>
      {store && isNews && <StoreNotice store={store} />}
      {children}
    </Live.Provider>
  );
}

const WORDS: Partial<Record<StoreState["state"], string>> = {
  behind: "The SPARQL server lacks the latest changes, so what you see may be out of date.",
  incomplete: "The SPARQL server lacks the graph: it was wiped, or has not been filled yet.",
  unreachable: "The SPARQL server that holds the graph does not answer.",
};

const StoreNotice = ({ store: { state, error } }: { store: StoreState }) => (
  <div role="status" aria-label="Store">
    <Notice look={state === "behind" ? "warn" : "bad"}>
      {WORDS[state]}{" "}
      {error?.message ?? (
        <>
          A run of <a href={href("sources")}>any source</a> sends what is missing.
        </>
      )}
    </Notice>
  </div>
);
