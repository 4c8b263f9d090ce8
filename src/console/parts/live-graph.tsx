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

/** Rises when a run that changed the graph has ended, and not at each commit, so that a page does not keep shifting. */
function useRevision(status?: SourceList): number {
  const seen = useRef({ values: new Map<string, string>(), count: 0 }).current;
  const note = (key: string, isSettled: boolean, value: string) => {
    const before = seen.values.get(key);
    const now = isSettled ? value : (before ?? "unsettled");
    if (before !== undefined && now !== before) seen.count++;
    seen.values.set(key, now);
  };
  for (const { name, running, last_run: run } of status?.sources ?? [])
    note(name, !running, run && run.counts.quads_added + run.counts.quads_removed > 0 ? run.run_id : "");
  // The graph also changes outside a run, as by `forget`.
  if (status) note("", !isAnyRunning(status), String(status.quads));
  return seen.count;
}

const isAnyRunning = ({ sources }: SourceList) => sources.some(({ running }) => running);

/** During a run the store is often behind for a moment. That is news only once it has lasted this long. */
const BEHIND_MS = 8000;

export function LiveGraph({ status, children }: { status?: SourceList; children: ComponentChildren }) {
  const { data: store, error } = useLoad(api.store, [], (last) =>
    last?.state === "current" ? 15_000 : 3000,
  );
  const isWhole = store?.state !== "incomplete" && store?.state !== "unreachable";
  const revision = useRevision(status) + useChanges(store && String(isWhole));
  const behindSince = useRef<number>();
  behindSince.current = store?.state === "behind" ? (behindSince.current ?? Date.now()) : undefined;
  const patienceMs = status && !isAnyRunning(status) ? 0 : BEHIND_MS;
  const isNews = !isWhole || Date.now() - (behindSince.current ?? Infinity) >= patienceMs;
  return (
    <Live.Provider value={{ revision, isWhole: isWhole && Boolean(store ?? error) }}>
      {store && isNews && <StoreNotice store={store} />}
      {children}
    </Live.Provider>
  );
}

export const STORE_DOUBTS: Partial<Record<StoreState["state"], string>> = {
  behind: "The SPARQL server lacks the latest changes, so what you see may be out of date.",
  incomplete: "The SPARQL server lacks the graph: it was wiped, or has not been filled yet.",
  unreachable: "The SPARQL server that holds the graph does not answer.",
};

const StoreNotice = ({ store: { state, error } }: { store: StoreState }) => (
  <div role="status" aria-label="Store">
    <Notice look={state === "behind" ? "warn" : "bad"}>
      {STORE_DOUBTS[state]}{" "}
      {error?.message ?? (
        <>
          A run of <a href={href("sources")}>any source</a> sends what is missing.
        </>
      )}
    </Notice>
  </div>
);
