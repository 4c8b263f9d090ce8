import { api, type Source, type SourceList } from "../api.js";
import { counted, duration, number } from "../format.js";
import { Action } from "../parts/action.js";
import { Empty, Figure, Heading, Loaded, Problem, Time } from "../parts/frame.js";
import { TextFilter } from "../parts/list.js";
import { href, param } from "../route.js";
import { Outputs } from "../runs/outputs.js";
import { Rules } from "../runs/rules.js";
import { outcome, Progress, SourceStatus } from "../runs/run-status.js";
import { HeldRemovals, LastAttempt, Stale } from "../runs/troubles.js";
import type { Load } from "../use-load.js";

/** Up to this many need no filter. */
const FEW_SOURCES = 5;

const summaryOf = ({ sources, quads, backlog }: SourceList) =>
  `${counted(sources.length, "source")}, and ${counted(quads, "quad")} in the graph` +
  (backlog > 0 ? `. The store has yet to receive ${counted(backlog, "commit")}` : "");

export function SourcesPage({ status }: { status: Load<SourceList> }) {
  const { data } = status;
  const wanted = param("name")?.toLowerCase() ?? "";
  const isWanted = ({ name, input_path }: Source) => `${name} ${input_path}`.toLowerCase().includes(wanted);
  return (
    <>
      <Heading title="Sources" below={data && summaryOf(data)}>
        {(wanted || (data?.sources.length ?? 0) > FEW_SOURCES) && (
          <TextFilter name="name" label="Filter sources" />
        )}
      </Heading>
      <Loaded load={status}>
        {({ sources, outputs, rules }) => (
          <>
            {[...(outputs ?? []), ...(rules ?? [])].map(
              ({ error }) => error && <Problem error={new Error(error.message)} />,
            )}
            {sources.length === 0 && (
              <Empty icon="sources" title="No sources yet">
                Add one under <code>sources</code> in the configuration, and send the daemon SIGHUP. Or run{" "}
                <code>quadmill ingest FOLDER</code>.
              </Empty>
            )}
            {sources.filter(isWanted).map((source) => (
              <SourceCard key={source.name} source={source} onStarted={status.reload} />
            ))}
            {outputs && <Outputs outputs={outputs} />}
            {rules && <Rules rules={rules} />}
          </>
        )}
      </Loaded>
    </>
  );
}

function SourceCard({ source, onStarted }: { source: Source; onStarted: () => void }) {
  const { name, last_run: run, running, failed, unread, cold } = source;
  const error = running || source.last_error || run?.error?.code === "mass_removal" ? undefined : run?.error;
  const live = run?.status === "running" && running;
  return (
    <section class="card source" aria-label={name}>
      <header>
        <h2 dir="auto">{name}</h2>
        <SourceStatus {...source} />
        {source.queued && <span class="badge">Another run is queued</span>}
        <div class="aside">
          {source.runnable ? (
            <Action
              icon="play"
              needs="run"
              primary
              label={`Run now: ${name}`}
              act={() => api.runNow(name).finally(onStarted)}
            >
              Run now
            </Action>
          ) : (
            source.not_runnable
          )}
        </div>
      </header>
      <p class="path">
        <bdi>{source.input_path}</bdi>
        {source.output_path && (
          <>
            {" → "}
            <bdi title="The archive">{source.output_path}</bdi>
          </>
        )}
      </p>
      {live && <Progress {...run} />}
      {error && <Problem error={new Error(error.message)} />}
      <LastAttempt source={source} />
      <HeldRemovals source={source} onStarted={onStarted} />
      <Stale source={source} />
      <dl class="figures">
        <Figure label="Files">
          <a href={href("files", { source: name })}>{number(source.files)}</a>
        </Figure>
        <Figure label="Failed">
          {failed > 0 ? (
            <a class="bad" href={href("failures", { source: name })}>
              {number(failed)}
            </a>
          ) : (
            0
          )}
        </Figure>
        {unread > 0 && (
          <Figure label="Not wholly read">
            <a class="warn" href={href("failures", { source: name, show: "unread" })}>
              {number(unread)}
            </a>
          </Figure>
        )}
        {cold && (
          <Figure label="In cold storage">
            <a class="warn" href={href("failures", { source: name })}>
              {number(cold)}
            </a>
          </Figure>
        )}
        <Figure label={run?.hinted_keys === undefined ? "Last success" : "Last listing"}>
          {source.last_success_at ? <Time iso={source.last_success_at} /> : "never"}
        </Figure>
        <Figure label="Next run">
          {source.next_run_at ? <Time iso={source.next_run_at} /> : "on request"}
          {source.schedule && (
            <small>
              <code>{source.schedule}</code> {source.timezone}
            </small>
          )}
        </Figure>
        <Figure label="Pipeline">{source.pipeline}</Figure>
      </dl>
      {run && (
        <footer>
          <span>
            <a href={href("run", { id: run.run_id })}>{live ? "This run" : "Last run"}</a>
            {`: ${outcome(run)}, in ${duration(run.ms)}`}
          </span>
          <a href={href("runs", { source: name })}>All runs</a>
        </footer>
      )}
    </section>
  );
}
