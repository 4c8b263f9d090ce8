// The graph at an earlier time. The point is the address's `at`, which links and queries carry along.
import { useState } from "preact/hooks";
import { useMay } from "../access.js";
import { api, type RunSummary } from "../api.js";
import { fullTime } from "../format.js";
import { go, hereWith } from "../route.js";
import { useLoad } from "../use-load.js";
import { Icon } from "./icon.js";

/** As the daemon tells a run's id from a time. */
const isRun = (point: string) => /^[\da-f]{1,8}$|^[\da-f]{8}-[\da-f-]*$/i.test(point);

const endOf = ({ started_at, ms }: RunSummary) => new Date(Date.parse(started_at) + ms).toISOString();
const runInWords = (run: RunSummary) => `${run.source}, ${fullTime(endOf(run))}`;

function pointInWords(point: string, runs: RunSummary[]): string {
  if (isRun(point)) {
    const run = runs.find(({ run_id }) => run_id.startsWith(point));
    return `after the run ${run ? `of ${runInWords(run)}` : point.slice(0, 8)}`;
  }
  // With no zone, the daemon means UTC and a browser local time.
  return point.endsWith("Z") && Date.parse(point) ? `on ${fullTime(point)}` : `at ${point}`;
}

const show = (at?: string) => go(hereWith({ at }));

/** Above a page of the graph: which time it shows, and the way to another. */
export function PastBar({
  at,
  isChoosing,
  onClose,
}: {
  at?: string;
  isChoosing: boolean;
  onClose: () => void;
}) {
  const may = useMay("download");
  const { data, error } = useLoad(
    async (signal) => {
      const [{ begins_at }, { runs }] = await Promise.all([
        api.history(signal),
        api.runs({ limit: "200" }, signal),
      ]);
      return { begins_at, runs };
    },
    [at],
  );
  const leave = () => (onClose(), at && show());
  return (
    <section class={at ? "past is-past" : "past"} aria-label="Time">
      <p role="status">
        <Icon name="history" />
        <span>
          {!may ? (
            "Your token may not see the history. It can hold text that was de-identified later, so it needs “download”."
          ) : at ? (
            <>
              This is the graph <strong>as it was {pointInWords(at, data?.runs ?? [])}</strong>.
            </>
          ) : data && !data.begins_at ? (
            <>
              No history is kept. Add <code>history: 30d</code> to the configuration: it begins with the next
              run.
            </>
          ) : (
            (error?.message ?? "This is the graph as it is now.")
          )}
        </span>
      </p>
      {may && isChoosing && data?.begins_at && <Choice at={at} beginsAt={data.begins_at} runs={data.runs} />}
      <button onClick={leave}>{at ? "Back to now" : "Close"}</button>
    </section>
  );
}

/** For a datetime-local field. */
function localTime(ms: number): string {
  return new Date(ms - new Date(ms).getTimezoneOffset() * 60_000).toISOString().slice(0, 19);
}

function Choice({ at, beginsAt, runs }: { at?: string; beginsAt: string; runs: RunSummary[] }) {
  const [time, setTime] = useState(at?.endsWith("Z") && Date.parse(at) ? localTime(Date.parse(at)) : "");
  const points = runs.filter(
    (run) =>
      run.run_id === at ||
      (run.status !== "running" &&
        endOf(run) >= beginsAt &&
        run.counts.quads_added + run.counts.quads_removed > 0),
  );
  const submit = (event: Event) => {
    event.preventDefault();
    show(new Date(time).toISOString());
  };
  return (
    <form onSubmit={submit}>
      <select
        aria-label="After a run"
        value={points.some(({ run_id }) => run_id === at) ? at : ""}
        onChange={(event) => show(event.currentTarget.value)}
      >
        <option value="" disabled>
          After a run…
        </option>
        {points.map((run) => (
          <option key={run.run_id} value={run.run_id}>
            {runInWords(run)}
          </option>
        ))}
      </select>
      <input
        type="datetime-local"
        aria-label="At a time"
        step={1}
        required
        min={localTime(Date.parse(beginsAt) + 999)}
        max="9999-12-31T00:00:00"
        value={time}
        onInput={(event) => setTime(event.currentTarget.value)}
      />
      <button>Show</button>
    </form>
  );
}
