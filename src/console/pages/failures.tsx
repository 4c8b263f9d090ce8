import { api, type Failure } from "../api.js";
import { counted } from "../format.js";
import { Action } from "../parts/action.js";
import { Cause } from "../parts/cause.js";
import { Card, Empty, Heading, Loaded, Time } from "../parts/frame.js";
import { type ListProps, Pager, revision, SourceFilter } from "../parts/list.js";
import { useLoad } from "../use-load.js";

export function FailuresPage({ status, source, after }: ListProps) {
  const load = useLoad(
    (signal) => api.failures({ source, after }, signal),
    [source, after, revision(status)],
  );

  function retry(name: string) {
    if (status.data?.sources.find((each) => each.name === name)?.configured === false) {
      return <code>quadmill ingest --retry-failed</code>;
    }
    return (
      <Action
        icon="retry"
        needs="run"
        label={`Retry the failed files of ${name}`}
        act={() => api.retry(name).finally(status.reload)}
      >
        Retry
      </Action>
    );
  }

  return (
    <>
      <Heading title="Failures" below="Files that could not be read or processed, and why">
        <SourceFilter status={status} />
      </Heading>
      <Loaded load={load}>
        {({ failures }) =>
          failures.length === 0 ? (
            <Empty icon="check" title={after ? "No more failures" : "No file is failing"}>
              A file that fails is listed here with its cause, until it succeeds or is removed.
            </Empty>
          ) : (
            [...Map.groupBy(failures, (failure) => failure.source)].map(([name, own]) => (
              <Card key={name} title={name} aside={retry(name)}>
                <ul class="rows">
                  {own.map((failure, index) => (
                    <Cause key={index} problem={failure}>
                      <Outlook failure={failure} />
                    </Cause>
                  ))}
                </ul>
              </Card>
            ))
          )
        }
      </Loaded>
      <Pager next={load.data?.next} />
    </>
  );
}

function Outlook({ failure: { since, attempts, retry_at } }: { failure: Failure }) {
  return (
    <>
      First failed <Time iso={since} /> · {counted(attempts, "attempt")} ·{" "}
      {retry_at === undefined ? (
        "tried again when the file or the step changes"
      ) : Date.parse(retry_at) <= Date.now() ? (
        "the next run tries again"
      ) : (
        <>
          due again <Time iso={retry_at} />
        </>
      )}
    </>
  );
}
