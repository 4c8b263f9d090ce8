import { nextTick } from "../../config/schedule.js";
import type { OutputStatus } from "../../outputs/status-api.js";
import type { SourceConfig } from "../../config/schema.js";
import { findDaemon } from "../../daemon/client.js";
import { readNotes, type Note } from "../../daemon/schedule-notes.js";
import { Refusal } from "../../errors.js";
import { unreadText } from "../../pipeline/define/unread.js";
import { COLD_OBJECT } from "../../storage/cold.js";
import type { StoreStatus } from "../../store/remote/health.js";
import type { FailedFile, RuleStatus, SourceStatus } from "../../workspace/api.js";
import { currentError } from "../../workspace/manifest.js";
import { configOf, expectData, withQuadmill, type GlobalFlags } from "../context.js";
import { print, printJson } from "../output.js";
import { counted, countsText, hintsText, moment, number, outputText, problemText } from "../summary.js";

type Scheduled = SourceStatus & {
  schedule?: string;
  timezone?: string;
  next_run_at?: string;
  last_error?: Note["error"];
};

export async function run(flags: GlobalFlags & { source?: string; json?: boolean }): Promise<number> {
  const config = expectData(configOf(flags));
  const daemon = await findDaemon(config.data_dir);
  const notes = readNotes(config.data_dir);
  return withQuadmill(config, async (quadmill) => {
    const status = quadmill.status();
    const configured = new Map(config.sources.map((source) => [source.name, source]));
    const sources = status.sources
      .filter(({ name }) => name === (flags.source ?? name))
      .map((source) => withSchedule(withError(source, notes.get(source.name)), configured.get(source.name)));
    if (flags.source !== undefined && sources.length === 0) {
      throw new Refusal(
        "unknown_source",
        `no source is named "${flags.source}"; "quadmill status" lists them`,
      );
    }
    const store = await quadmill.storeStatus();
    if (flags.json) {
      await printJson({
        ...status,
        sources,
        failures: [...quadmill.failures(flags.source)],
        unread: [...quadmill.unread(flags.source)],
        store,
        daemon_url: daemon,
      });
      return 0;
    }

    for (const source of sources) {
      await print(...sourceLines(source, daemon !== undefined));
      for (const failure of quadmill.failures(source.name)) {
        if (!(await print(`    ${problemText(failure)}; ${outlook(failure)}`))) return 0;
      }
      for (const unread of quadmill.unread(source.name)) {
        if (!(await print(`    unread: ${problemText({ ...unread, message: unreadText(unread) })}`)))
          return 0;
      }
      await print("");
    }
    if (status.rules) await print(...status.rules.flatMap(ruleLines), "");
    if (status.outputs) await print(...status.outputs.flatMap(outputLines), "");
    if (store) await print(...storeLines(store));
    const backlog =
      status.backlog > 0 ? `; the store has yet to receive ${counted(status.backlog, "change")}` : "";
    const serving = daemon ? `A daemon is running at ${daemon}` : "No daemon is running.";
    await print(
      `${counted(status.sources.length, "source")}, ${counted(status.quads, "quad")}${backlog}. ${serving}`,
    );
    return 0;
  });
}

/** A run that the daemon could not start has no manifest, so its error comes from the daemon. */
function withError(source: SourceStatus, { error }: Note = {}): Scheduled {
  return { ...source, last_error: currentError(error, source.last_run) };
}

function withSchedule(source: SourceStatus, settings?: SourceConfig): Scheduled {
  const { schedule, timezone = "UTC" } = settings ?? {};
  if (schedule === undefined) return source;
  return { ...source, schedule, timezone, next_run_at: nextTick(schedule, timezone).toISOString() };
}

function sourceLines(source: Scheduled, daemonRuns: boolean): string[] {
  const {
    objects,
    last_run: last,
    last_success_at: success,
    next_run_at: next,
    last_error: attempt,
  } = source;
  const states = Object.entries(objects).filter(([state, count]) => count > 0 || state === "present");
  const hinted = last?.hinted_keys !== undefined;
  const succeeded = success ? moment(success) : "never";
  const facts = {
    input: source.input_path,
    archive: source.output_path,
    graph: source.graph_name,
    pipeline: source.pipeline,
    objects: `${states.map(([state, count]) => `${number(count)} ${state}`).join(", ")}; ${counted(source.files, "file")}`,
    "last run": last
      ? `${moment(last.started_at)} ${last.status}${hintsText(last)}: ${countsText(last.counts)}`
      : "never",
    error: last?.errors
      .filter(({ key }) => key === null)
      .map(problemText)
      .join("; "),
    "last attempt": attempt && `${moment(attempt.at)} failed: ${attempt.message}`,
    "last success": last && !hinted && (attempt || last.status !== "succeeded") && succeeded,
    "last listing": hinted && succeeded,
    "next run":
      next &&
      `${moment(next)} ("${source.schedule}", ${source.timezone})${daemonRuns ? "" : ", if a daemon runs"}`,
    failed: source.failed > 0 && counted(source.failed, "object"),
    cold: source.cold && `${counted(source.cold, "object")}, skipped until restored`,
    unread: source.unread > 0 && `${counted(source.unread, "file")}, in whole or in part`,
  };
  return [
    `${source.name}${source.running ? " (running)" : ""}${source.configured ? "" : " (not in the configuration)"}`,
    ...Object.entries(facts).flatMap(([label, text]) => (text ? [`  ${label.padEnd(13)} ${text}`] : [])),
    ...source.stale.map(({ message }) => `  ${"stale".padEnd(13)} ${message}`),
  ];
}

function storeLines({ state, error }: StoreStatus): string[] {
  if (error) return [`${error.message} [${error.code}]`];
  if (state !== "incomplete") return [];
  return [
    "The store lacks the graph: it was wiped, or has not been filled yet. The next run sends everything.",
  ];
}

function ruleLines(rule: RuleStatus): string[] {
  const { name, configured, state, graph_name, error } = rule;
  const until = state === "behind" ? `, until the next run${configured ? "" : " removes it"}` : "";
  return [
    `rule ${name}: ${state}${until}; ${outputText(rule)} in ${graph_name}`,
    ...(error ? [`  ${error.message} [${error.code}]`] : []),
  ];
}

function outputLines({ name, type, state, backlog, lag_seconds, error }: OutputStatus): string[] {
  const lag =
    backlog > 0
      ? `; it has yet to receive ${counted(backlog, "change")}, the oldest ${number(lag_seconds)} s old`
      : "";
  return [
    `output ${name} (${type}): ${state}${lag}`,
    ...(error ? [`  ${error.message} [${error.code}]`] : []),
  ];
}

function outlook({ code, attempts, since, retry_at }: FailedFile): string {
  // Waiting for a restore or for a stopped step counts as no attempt.
  if (code === COLD_OBJECT || attempts === 0) return `since ${moment(since)}`;
  return retry_at === undefined
    ? `permanent, since ${moment(since)}`
    : `${counted(attempts, "attempt")} since ${moment(since)}, next from ${moment(retry_at)}`;
}
