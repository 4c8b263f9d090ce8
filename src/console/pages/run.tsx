import type { ComponentChildren } from "preact";
import { useMay } from "../access.js";
import { api, type Run } from "../api.js";
import { bytes, counted, duration, fullTime, number } from "../format.js";
import { Cause } from "../parts/cause.js";
import { Card, Figure, Heading, Loaded } from "../parts/frame.js";
import type { ListProps } from "../parts/list.js";
import { useKept } from "../place.js";
import { href } from "../route.js";
import { ChangedFacts } from "../runs/changed-facts.js";
import { ChangedFiles } from "../runs/changed-files.js";
import { Pipeline } from "../runs/pipeline.js";
import { RulesOfRun } from "../runs/rules.js";
import { Progress, RunStatus } from "../runs/run-status.js";
import { HeldRemovals } from "../runs/troubles.js";
import { useLoad } from "../use-load.js";

/** Once a run has ended, an edit is one key changed, and not one object ingested and one retracted. */
function figuresOf({ counts, changes }: Run): [string, number][] {
  const { ingested, duplicates, retracted } = counts;
  const hasChanges = changes && Object.values(changes).some(Boolean);
  const always = { Listed: counts.listed, Unchanged: counts.unchanged, Failed: counts.failed };
  const ifAny = {
    ...(hasChanges
      ? { Added: changes.added, Changed: changes.changed, Removed: changes.removed }
      : { Ingested: ingested, "Already known": duplicates, Retracted: retracted }),
    Updated: counts.updated,
    "Not wholly read": counts.unread ?? 0,
    Skipped: counts.skipped,
    "In cold storage": counts.cold ?? 0,
    "Kept as gone": counts.gone,
    Deleted: counts.deleted,
    "Quads added": counts.quads_added,
    "Quads removed": counts.quads_removed,
  };
  return [...Object.entries(always), ...Object.entries(ifAny).filter(([, count]) => count > 0)];
}

export function RunPage({ id, status }: ListProps & { id: string }) {
  const load = useLoad(
    (signal) => api.run(id, signal),
    [],
    (run) => (run?.status === "running" ? 1000 : undefined),
  );
  return <Loaded load={load}>{(run) => <Manifest run={run} status={status} />}</Loaded>;
}

function Manifest({ run, status }: ListProps & { run: Run }) {
  const { counts, errors, warnings } = run;
  const source = status.data?.sources.find(({ name }) => name === run.source);
  const maySeePast = useMay("download");
  const hasEnded = run.status !== "running";
  return (
    <>
      <Heading
        above={<a href={href("runs", { source: run.source })}>Runs</a>}
        title={`Run of ${run.source}`}
        below={
          <>
            <RunStatus {...run} error={errors.find(({ key }) => key === null)} /> {fullTime(run.started_at)} ·{" "}
            {duration(run.ms)} · <code>{run.run_id}</code>
          </>
        }
      />
      {source && errors.some(({ code }) => code === "mass_removal") && (
        <HeldRemovals source={source} onStarted={status.reload} />
      )}
      <Card
        title="Counts"
        aside={run.hinted_keys !== undefined && `No listing: events named ${counted(run.hinted_keys, "key")}`}
      >
        {!hasEnded && <Progress {...run} />}
        <dl class="figures">
          {figuresOf(run).map(([label, count]) => (
            <Figure key={label} label={label}>
              {number(count)}
            </Figure>
          ))}
          <Figure label="Read">{bytes(counts.bytes_read)}</Figure>
        </dl>
      </Card>
      <Problems title="Errors" problems={errors} source={run.source}>
        {counts.failed > 0 && <a href={href("failures", { source: run.source })}>What is still failing</a>}
      </Problems>
      <ChangedFiles run={run} />
      {hasEnded &&
        counts.quads_added + counts.quads_removed > 0 &&
        (maySeePast ? (
          <ChangedFacts run={run} />
        ) : (
          <p class="muted">To see the facts that this run changed, use a token that may download.</p>
        ))}
      <Card title="Pipeline" aside={run.pipeline}>
        <Pipeline run={run} />
      </Card>
      <RulesOfRun run={run} />
      <Problems title="Warnings" problems={warnings} source={run.source} />
    </>
  );
}

const FIRST_PROBLEMS = 5;

function Problems(props: {
  title: string;
  problems: Run["errors"];
  source: string;
  children?: ComponentChildren;
}) {
  const { title, problems, source, children } = props;
  const [showsAll, setShowsAll] = useKept(title, false);
  if (problems.length === 0) return null;
  // What concerns the run as a whole comes last in a manifest, and matters most.
  const ordered = problems.toSorted((a, b) => Number(b.key === null) - Number(a.key === null));
  return (
    <Card title={title} aside={children}>
      <ul class="rows">
        {ordered.slice(0, showsAll ? undefined : FIRST_PROBLEMS).map((problem, index) => (
          <Cause
            key={index}
            problem={problem}
            link={href("files", { source, key: problem.key ?? undefined })}
          />
        ))}
      </ul>
      {!showsAll && problems.length > FIRST_PROBLEMS && (
        <button class="more" onClick={() => setShowsAll(true)}>
          Show {number(problems.length - FIRST_PROBLEMS)} more
        </button>
      )}
    </Card>
  );
}
