// What the lists of files, runs and failures share.
import type { SourceList } from "../api.js";
import { go, href, type Page } from "../route.js";
import type { Load } from "../use-load.js";

export interface ListProps {
  status: Load<SourceList>;
  source?: string;
  after?: string;
}

/** Changes when a run starts or ends, which is when a list is worth loading again. */
export const revision = ({ data }: Load<SourceList>) =>
  data?.sources.map(({ last_run }) => `${last_run?.run_id} ${last_run?.status}`).join();

interface Place {
  page: Page;
  params: Record<string, string | undefined>;
}

export function SourceFilter({ page, params, status }: Place & Pick<ListProps, "status">) {
  const sources = status.data?.sources ?? [];
  if (sources.length < 2) return null;
  return (
    <select
      aria-label="Source"
      value={params.source ?? ""}
      onChange={(event) => go(href(page, { ...params, source: event.currentTarget.value }))}
    >
      <option value="">All sources</option>
      {sources.map(({ name }) => (
        <option key={name} value={name}>
          {name}
        </option>
      ))}
    </select>
  );
}

export function Pager({ page, params, after, next }: Place & { after?: string; next?: string }) {
  if (!after && !next) return null;
  return (
    <nav class="pager" aria-label="More">
      {after && (
        <a class="button" href={href(page, params)}>
          First page
        </a>
      )}
      {next && (
        <a class="button" href={href(page, { ...params, after: next })}>
          Next page
        </a>
      )}
    </nav>
  );
}
