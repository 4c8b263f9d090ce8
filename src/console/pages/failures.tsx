import { api, type Failure, type Source, type Unread } from "../api.js";
import { counted, number } from "../format.js";
import { Action } from "../parts/action.js";
import { Cause } from "../parts/cause.js";
import { Card, Empty, Heading, Loaded, Time } from "../parts/frame.js";
import { Choice, type ListProps, Pager, SourceFilter, TextFilter, useList } from "../parts/list.js";
import { href, param } from "../route.js";
import { SourceStatus } from "../runs/run-status.js";
import { HeldRemovals, LastAttempt } from "../runs/troubles.js";

interface Problems {
  problems: (Failure | Unread)[];
  next?: string;
}

const VIEWS = {
  failed: {
    about: "Files that could not be read or processed, and why",
    none: "No file is failing",
    rule: "A file that fails is listed here with its cause, until it succeeds or is removed.",
    orders: [["-since", "Newest first"]],
    load: (...call: Parameters<typeof api.failures>): Promise<Problems> =>
      api.failures(...call).then(({ failures, next }) => ({ problems: failures, next })),
  },
  unread: {
    about: "Files, and parts of files, that were left out. They fail no run",
    none: "Nothing was left out",
    rule: "What no step reads, or a step leaves out, is listed here with the reason. Files that failed have their own list.",
    orders: [],
    load: (...call: Parameters<typeof api.unread>): Promise<Problems> =>
      api.unread(...call).then(({ unread, next }) => ({ problems: unread, next })),
  },
} as const;

export function FailuresPage({ status }: ListProps) {
  const view = VIEWS[param("show") === "unread" ? "unread" : "failed"];
  const orders = [["", "By path"], ["code", "By cause"], ...view.orders] as const;
  const order = orders.find(([value]) => value === param("sort"))?.[0] ?? "key";
  const query = { source: param("source"), key: param("key"), order, after: param("after") };
  const load = useList(view.load, query, status);
  const sources = status.data?.sources.filter(({ name }) => name === (query.source ?? name)) ?? [];
  const total = (count: "failed" | "unread") =>
    number(sources.reduce((sum, source) => sum + source[count], 0));

  return (
    <>
      <Heading title="Failures" below={view.about}>
        <Choice
          name="show"
          label="Show"
          options={[
            ["", `${total("failed")} failed`],
            ["unread", `${total("unread")} not wholly read`],
          ]}
        />
        <TextFilter name="key" label="Filter by path" />
        <Choice name="sort" label="Order" options={orders} />
        <SourceFilter status={status} />
      </Heading>
      {sources.flatMap((source) => [
        <LastAttempt key={`attempt ${source.name}`} source={source} />,
        <HeldRemovals key={`held ${source.name}`} source={source} onStarted={status.reload} />,
      ])}
      <Loaded load={load}>
        {({ problems }) =>
          problems.length === 0 ? (
            <Empty
              icon="check"
              title={query.key ? "None has that in its path" : query.after ? "There are no more" : view.none}
            >
              {view.rule}
            </Empty>
          ) : (
            [...Map.groupBy(problems, (problem) => problem.source)].map(([name, own]) => (
              <Card
                key={name}
                title={name}
                aside={
                  <Retry source={sources.find((each) => each.name === name)} onStarted={status.reload} />
                }
              >
                <ul class="rows">
                  {own.map((problem, index) => (
                    <Cause
                      key={index}
                      problem={problem}
                      link={href("files", { source: name, key: problem.key })}
                    >
                      {"since" in problem ? (
                        <Outlook failure={problem} />
                      ) : (
                        `Not read: ${problem.part ?? "the whole file"}`
                      )}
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

function Retry({ source, onStarted }: { source?: Source; onStarted: () => void }) {
  if (!source?.runnable) return <>{source?.not_runnable}</>;
  return (
    <>
      {source.running && <SourceStatus {...source} />}
      <Action
        icon="retry"
        needs="run"
        label={`Retry the failed files of ${source.name}`}
        act={() => api.retry(source.name).finally(onStarted)}
      >
        Retry
      </Action>
    </>
  );
}

function Outlook({ failure: { code, since, attempts, retry_at } }: { failure: Failure }) {
  if (code === "cold_object")
    return (
      <>
        In cold storage, which counts as no failure · first seen <Time iso={since} />
      </>
    );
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
