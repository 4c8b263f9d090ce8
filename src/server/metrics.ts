// /metrics, for Prometheus. Gauges are read from the ledger at each scrape; counters cover this daemon's own runs.
import type { FastifyInstance } from "fastify";
import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from "prom-client";
import type { Manifest } from "../workspace/manifest.js";
import { listSources } from "./api/sources.js";
import type { SourceList } from "./api/types.js";
import { clientGone } from "./client-gone.js";
import type { Service } from "./service.js";

const STATUSES = ["succeeded", "partial", "failed"];
const OUTCOMES = ["executed", "cached", "skipped", "failed"] as const;
const RULE_STATES = ["current", "behind", "failed"];
const CHANGES = ["ingested", "duplicates", "updated", "retracted", "gone", "deleted"] as const;

const settings = (registry: Registry, name: string, help: string, labelNames: string[]) => ({
  name: `quadmill_${name}`,
  help,
  labelNames,
  registers: [registry],
});

export function metricsRoute(app: FastifyInstance, service: Service): void {
  const registry = new Registry();
  collectDefaultMetrics({ register: registry });
  const runs = runCounters(registry);
  service.onRunEnded(runs.count);

  const requests = new Histogram({
    ...settings(registry, "http_request_duration_seconds", "Time to answer a request.", ["route", "status"]),
    buckets: [0.01, 0.1, 1, 10, 60],
  });
  app.addHook("onResponse", ({ routeOptions }, reply, done) => {
    requests.observe(
      { route: routeOptions.url ?? "none", status: reply.statusCode },
      reply.elapsedTime / 1000,
    );
    done();
  });

  app.get("/metrics", { config: { needs: "read" } }, async (_request, reply) => {
    const list = await listSources(service, clientGone(reply));
    for (const { name } of service.config().sources) runs.expect(name);
    reply.type(registry.contentType);
    return Registry.merge([gauges(list), registry]).metrics();
  });
}

function runCounters(registry: Registry) {
  const counter = (name: string, help: string, ...labels: string[]) =>
    new Counter(settings(registry, name, help, ["source", ...labels]));
  const runs = counter("runs_total", "Runs that ended. One that could not start has failed.", "status");
  const seconds = counter("run_seconds_total", "Time spent in runs.");
  const objects = counter("run_objects_total", "Objects that runs changed.", "change");
  const bytes = counter("read_bytes_total", "Bytes read from the source.");
  const stepFiles = counter("step_files_total", "Files that came to a step.", "step", "outcome");
  const stepSeconds = counter("step_seconds_total", "Time spent in a step.", "step");
  return {
    /** Starts each series at zero. Otherwise Prometheus's `increase()` would miss a source's first failure. */
    expect: (source: string) => STATUSES.forEach((status) => runs.inc({ source, status }, 0)),
    count: (source: string, manifest?: Manifest) => {
      runs.inc({ source, status: manifest?.status ?? "failed" });
      if (!manifest) return;
      seconds.inc({ source }, manifest.ms / 1000);
      bytes.inc({ source }, manifest.counts.bytes_read);
      for (const change of CHANGES) objects.inc({ source, change }, manifest.counts[change]);
      for (const [step, counts] of Object.entries(manifest.steps)) {
        stepSeconds.inc({ source, step }, counts.ms / 1000);
        for (const outcome of OUTCOMES) stepFiles.inc({ source, step, outcome }, counts[outcome]);
      }
    },
  };
}

/** Made afresh for each scrape, so that a source that was forgotten leaves no series behind. */
function gauges({ sources, quads, backlog, rules = [], outputs = [] }: SourceList): Registry {
  const registry = new Registry();
  const gauge = (name: string, help: string, ...labels: string[]) =>
    new Gauge(settings(registry, name, help, labels));
  gauge("quads", "Quads in all graphs.").set(quads);
  gauge("store_backlog", "Commits that a remote store has yet to receive.").set(backlog);
  const success = gauge(
    "last_success_timestamp_seconds",
    "When a run last succeeded; 0 if none has.",
    "source",
  );
  const next = gauge("next_run_timestamp_seconds", "The next tick of the schedule.", "source");
  const running = gauge("running", "1 while the source is being run.", "source");
  const objects = gauge("objects", "Objects in the graph.", "source", "state");
  const files = gauge("files", "Distinct contents of those objects.", "source");
  const failed = gauge("failed_objects", "Objects that have a failure.", "source");
  for (const { name: source, ...facts } of sources) {
    success.set({ source }, facts.last_success_at ? Date.parse(facts.last_success_at) / 1000 : 0);
    if (facts.next_run_at) next.set({ source }, Date.parse(facts.next_run_at) / 1000);
    running.set({ source }, Number(facts.running));
    for (const [state, count] of Object.entries(facts.objects)) objects.set({ source, state }, count);
    files.set({ source }, facts.files);
    failed.set({ source }, facts.failed);
  }
  const triples = gauge("rule_triples", "Triples in a rule's graph.", "rule");
  const violations = gauge("rule_violations", "Violations in a rule's SHACL report.", "rule");
  const states = gauge("rule_state", "1 for the state that a rule is in.", "rule", "state");
  for (const { name: rule, ...facts } of rules) {
    triples.set({ rule }, facts.triples);
    if (facts.violations !== undefined) violations.set({ rule }, facts.violations);
    for (const state of RULE_STATES) states.set({ rule, state }, Number(state === facts.state));
  }
  const behind = gauge(
    "output_backlog",
    "Entries of the change log that an output has yet to receive.",
    "output",
  );
  const lag = gauge("output_lag_seconds", "The age of the oldest of those entries.", "output");
  const failing = gauge("output_failed", "1 if the last attempt to feed an output failed.", "output");
  for (const { name: output, ...facts } of outputs) {
    behind.set({ output }, facts.backlog);
    lag.set({ output }, facts.lag_seconds);
    failing.set({ output }, Number(facts.state === "failed"));
  }
  return registry;
}
