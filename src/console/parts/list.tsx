// The controls of a list. Each keeps its value in the page's address, so that a link shares it and Back returns to it.
import { useLayoutEffect, useState } from "preact/hooks";
import type { Query, SourceList } from "../api.js";
import { go, hereWith, param } from "../route.js";
import { type Load, useLoad } from "../use-load.js";

export interface ListProps {
  status: Load<SourceList>;
}

/** Changes when a run starts or ends, when one could not start, and when a file is forgotten. */
const revision = ({ data }: Load<SourceList>) =>
  data?.sources
    .map(({ running, last_run: run, last_error: error, files }) => [
      run?.run_id,
      run?.status,
      error?.at,
      running || files,
    ])
    .join();

/** Loads a list from the ledger, and keeps it in step with the runs. */
export function useList<T>(
  load: (query: Query, signal: AbortSignal) => Promise<T>,
  query: Query,
  status: Load<SourceList>,
): Load<T> {
  const isChanging = status.data?.sources.some(({ running }) => running);
  return useLoad(
    (signal) => load(query, signal),
    [load, JSON.stringify(query), revision(status)],
    () => (isChanging ? 2000 : undefined),
  );
}

interface Control {
  /** Its parameter in the address. */
  name: string;
  label: string;
  /** The name of its list's Pager, if that has its own. */
  pager?: string;
}

/** Each option is a value and its text. The value "" leaves the parameter out. */
export const Choice = ({
  name,
  label,
  pager = "after",
  options,
}: Control & { options: readonly (readonly [string, string])[] }) => (
  <select
    aria-label={label}
    value={param(name) ?? ""}
    onChange={(event) => go(hereWith({ [name]: event.currentTarget.value, [pager]: undefined }))}
  >
    {options.map(([value, text]) => (
      <option key={value} value={value}>
        {text}
      </option>
    ))}
  </select>
);

export function SourceFilter({ status }: Pick<ListProps, "status">) {
  const sources = (status.data?.sources ?? []).map(({ name }) => [name, name] as const);
  if (sources.length < 2) return null;
  return <Choice name="source" label="Source" options={[["", "All sources"], ...sources]} />;
}

/** Takes effect on Enter, and when it is emptied. */
export function TextFilter({ name, label, pager = "after" }: Control) {
  const given = param(name) ?? "";
  const [typed, setTyped] = useState(given);
  useLayoutEffect(() => setTyped(given), [given]);
  const apply = (text: string) => go(hereWith({ [name]: text.trim(), [pager]: undefined }));
  return (
    <form onSubmit={(event) => (event.preventDefault(), apply(typed))}>
      <input
        type="search"
        aria-label={label}
        placeholder={label}
        value={typed}
        onInput={({ currentTarget: { value } }) => (setTyped(value), value === "" && given && apply(""))}
      />
    </form>
  );
}

/** It belongs below its list. A second list on a page needs its own `name`. */
export function Pager({ next, name = "after" }: { next?: string; name?: string }) {
  const after = param(name);
  if (!after && !next) return null;
  const to = (page?: string) => hereWith({ after: param("after"), [name]: page });
  // After the browser has followed the link, so that Back returns to this end of the list.
  const showStart = ({ currentTarget }: { currentTarget: HTMLElement }) => {
    const list = currentTarget.closest("section, main");
    addEventListener("hashchange", () => list?.scrollIntoView(), { once: true });
  };
  return (
    <nav class="pager" aria-label="More">
      {after && (
        <a class="button" href={to()} onClick={showStart}>
          First page
        </a>
      )}
      {next && (
        <a class="button" href={to(next)} onClick={showStart}>
          Next page
        </a>
      )}
    </nav>
  );
}
