import { api, type Source, type SourceList } from "../api.js";
import { counted, duration, number } from "../format.js";
import { Action } from "../parts/action.js";
import { Empty, Figure, Heading, Loaded, Problem, Time } from "../parts/frame.js";
import { Icon } from "../parts/icon.js";
import { outcome, Progress, RunStatus } from "../parts/run-status.js";
import { href } from "../route.js";
import type { Load } from "../use-load.js";

export function SourcesPage({ status }: { status: Load<SourceList> }) {
  const { data } = status;
  const summary =
    data && `${counted(data.sources.length, "source")}, and ${counted(data.quads, "quad")} in the graph`;
  return (
    <>
      <Heading title="Sources" below={summary} />
      <Loaded load={status}>
        {({ sources, backlog }) => (
          <>
            {backlog > 0 && (
              <div class="notice warn">
                <Icon name="failures" />
                <span>
                  The store has yet to receive {counted(backlog, "commit")}, so queries may miss the latest
                  files.
                </span>
              </div>
            )}
            {sources.length === 0 && (
              <Empty icon="sources" title="No sources yet">
                Add one under <code>sources</code> in the configuration, and send the daemon SIGHUP. Or run{" "}
                <code>quadmill ingest FOLDER</code>.
              </Empty>
            )}
            {sources.map((source) => (
              <SourceCard key={source.name} source={source} onStarted={status.reload} />
            ))}
          </>
        )}
      </Loaded>
    </>
  );
}

function SourceCard({ source, onStarted }: { source: Source; onStarted: () => void }) {
  const { name, last_run: run, running, failed } = source;
  const error = source.last_error ?? run?.error;
  const live = run?.status === "running" && running;
  return (
    <section class="card source" aria-label={name}>
      <header>
        <h2 dir="auto">{name}</h2>
        {running ? (
          <RunStatus status="running" />
        ) : run ? (
          <RunStatus status={run.status} />
        ) : (
          <span class="badge">Not run yet</span>
        )}
        {source.queued && <span class="badge">Another run is queued</span>}
        <div class="aside">
          {source.configured ? (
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
            "Not in the configuration: only the command line runs it"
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
      {error && !running && <Problem error={new Error(error.message)} />}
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
