// The controls of a list. Each keeps its value in the page's address, so that a link shares it and Back returns to it.
import { useLayoutEffect, useState } from "preact/hooks";
import type { SourceList } from "../api.js";
import { go, hereWith, param } from "../route.js";
import type { Load } from "../use-load.js";

export interface ListProps {
  status: Load<SourceList>;
  source?: string;
  after?: string;
}

/** Changes when a run starts or ends, which is when a list is worth loading again. */
export const revision = ({ data }: Load<SourceList>) =>
  data?.sources.map(({ last_run }) => `${last_run?.run_id} ${last_run?.status}`).join();

interface Control {
  /** Its parameter in the address. */
  name: string;
  label: string;
}

/** Each option is a value and its text. The value "" leaves the parameter out. */
export const Choice = ({ name, label, options }: Control & { options: (readonly [string, string])[] }) => (
  <select
    aria-label={label}
    value={param(name) ?? ""}
    onChange={(event) => go(hereWith({ [name]: event.currentTarget.value }))}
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
export function TextFilter({ name, label }: Control) {
  const given = param(name) ?? "";
  const [typed, setTyped] = useState(given);
  useLayoutEffect(() => setTyped(given), [given]);
  const apply = (text: string) => go(hereWith({ [name]: text.trim() }));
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
