// Wires the scheduler, the ingestion process and the HTTP server together.
import { randomUUID } from "node:crypto";
import { rmSync } from "node:fs";
import { isIPv6, type AddressInfo } from "node:net";
import type { FastifyInstance } from "fastify";
import type { Logger } from "pino";
import type { Config } from "../config/schema.js";
import { grantsOf } from "../config/server-schema.js";
import { kindOf } from "../config/source-kinds.js";
import { codeOf, messageOf, Refusal } from "../errors.js";
import type { Manifest } from "../workspace/manifest.js";
import { tryLock } from "../ledger/lock.js";
import { withLinkedAbort } from "../pipeline/linked-abort.js";
import { checkExposure } from "../server/access.js";
import { buildServer, STALL_MS } from "../server/server.js";
import type { Service } from "../server/service.js";
import { noteAttempt } from "./attempts.js";
import { addressFile } from "./client.js";
import { openGeneration, type Generation } from "./generation.js";
import { IDLE_MS } from "./idleness.js";
import { daemonLog, logRun, logWarnings } from "./log.js";
import { Scheduler, type RunSource } from "./scheduler.js";
import { readJson, writeJson } from "../json-file.js";

export interface Daemon {
  url: string;
  service: Service;
  /** Never rejects: a bad configuration is logged, and the old one stays. */
  reload(): Promise<void>;
  /** Lets the runs commit what is finished and the requests end, then closes everything. */
  stop(): Promise<void>;
}

const REQUEST_GRACE_MS = 10_000;
/** Longer than the default `query.timeout`, so that a reload seldom cuts off a query. */
const RELOAD_GRACE_MS = 60_000;

/** `load` reads the configuration: now, and at each reload. */
export async function startDaemon(
  load: () => Config,
  { debug = false, reloadGraceMs = RELOAD_GRACE_MS, stallMs = STALL_MS, idleMs = IDLE_MS } = {},
): Promise<Daemon> {
  const first = load();
  const dataDir = first.data_dir;
  checkExposure(first.server);
  const unlock = lockFolder(dataDir);
  const { log, begin } = daemonLog(debug);
  let current = await openGeneration(first, log, idleMs).catch((error: unknown) => {
    unlock();
    throw error;
  });

  const progress = new Map<string, Manifest>();
  // Not kept over a restart: what was confirmed then may have been mended since.
  const confirmed = new Map<string, number>();
  /** The sources whose last attempt left no manifest. */
  const refused = new Set<string>();
  const listeners: Parameters<Service["onRunEnded"]>[0][] = [];
  const runSource: RunSource = async (name, signal, retry, keys) => {
    const own = current;
    const removals = confirmed.get(name);
    confirmed.delete(name);
    const run = (controller: AbortController) => {
      const onProgress = (manifest: Manifest) => {
        progress.set(name, manifest);
        if (own === current || !manifest.waiting_for || controller.signal.aborted) return;
        // This run waits for an old configuration's workers or queue, which may never come back. Start it anew.
        controller.abort();
        if (current.config.sources.some((source) => source.name === name))
          scheduler.runNow(name, retry ? "retry" : "run");
      };
      return own.ingester.run(name, { retry, keys, removals, signal: controller.signal, onProgress });
    };
    try {
      const manifest = await own.duringRun(() => withLinkedAbort([signal], run));
      logRun(log, manifest);
      refused.delete(name);
      for (const listener of listeners) listener(name, manifest);
      return manifest.status === "failed" ? "failed" : undefined;
    } catch (error) {
      if (codeOf(error) !== "source_busy") {
        noteAttempt(dataDir, name, error, refused.has(name));
        refused.add(name);
        for (const listener of listeners) listener(name);
      } else if (removals !== undefined) confirmed.set(name, removals);
      throw error;
    } finally {
      progress.delete(name);
    }
  };
  const scheduler = new Scheduler(dataDir, runSource, log);

  let stopping: Promise<void> | undefined;
  const service: Service = {
    instance: randomUUID(),
    config: () => current.config,
    unready: () => (stopping ? "stopping" : current.ingester.broken ? "cannot_ingest" : undefined),
    use: (work) => current.duringRequest(() => work(current.quadmill)),
    read(report, argument, signal) {
      const scans = ["assertions", "quads", "resources", "files", "runChanges", "runFacts"].includes(report);
      const reader = current.readers[report === "search" ? "search" : scans ? "scans" : "reports"];
      return current.duringRequest(() => reader.read(report, argument, signal) as Promise<never>);
    },
    onRunEnded: (listener) => void listeners.push(listener),
    runNow: (name, kind, keys) => scheduler.runNow(name, kind, keys),
    adopt: (name) => scheduler.adopt(name),
    confirmRemovals: (name, objects) => void confirmed.set(name, objects),
    activities: () =>
      new Map(
        scheduler
          .names()
          .map((name) => [name, { ...scheduler.activity(name), progress: progress.get(name) }]),
      ),
  };
  const app = buildServer(service, log, stallMs);

  const restoreWarnings = logWarnings(log);

  let reloading = Promise.resolve();
  let retiring: Promise<unknown> = Promise.resolve();
  const retire = (generation: Generation, graceMs = reloadGraceMs) => {
    const closed = generation
      .close(graceMs)
      .catch((error: unknown) => log.error({ err: error }, "closing failed"));
    retiring = retiring.then(() => closed);
  };

  async function reload(): Promise<void> {
    if (stopping) return;
    try {
      const next = await openGeneration(reloadable(load(), first, log), log, idleMs);
      if (stopping) return retire(next);
      if (grantsOf(current.config.server).length > 0 && grantsOf(next.config.server).length === 0)
        log.warn("no token is left, so every program on this machine may now do everything");
      retire(current);
      current = next;
      scheduler.configure(scheduled(next));
      log.info({ sources: next.config.sources.length }, "configuration reloaded");
    } catch (error) {
      const fields = { code: codeOf(error), problems: messageOf(error).split("\n") };
      log.error(fields, "the new configuration was refused; the old one stays");
    }
  }

  async function close(): Promise<void> {
    await Promise.all([scheduler.stop(), reloading]);
    const cutOff = setTimeout(() => app.server.closeAllConnections(), REQUEST_GRACE_MS);
    await app.close();
    clearTimeout(cutOff);
    retire(current, 0);
    await retiring;
    rmSync(addressFile(dataDir), { force: true });
    unlock();
    restoreWarnings();
  }

  let url: string;
  try {
    url = await listen(app, first.server);
    const local = url.replace("//0.0.0.0:", "//127.0.0.1:").replace("//[::]:", "//[::1]:");
    writeJson(addressFile(dataDir), { pid: process.pid, url: local, instance: service.instance });
  } catch (error) {
    await close();
    throw error;
  }
  begin({ url, data_dir: dataDir }, `listening on ${url}`);
  for (const { name, schedule, awaitChanges } of scheduled(current)) {
    if (schedule === undefined && !awaitChanges)
      log.warn({ source: name }, "this source has no schedule, so it runs only when asked");
  }
  scheduler.configure(scheduled(current));

  return {
    url,
    service,
    reload: () => (reloading = reloading.then(reload)),
    stop() {
      if (!stopping) log.info("stopping: committing what is finished");
      return (stopping ??= close().then(() => log.info("stopped")));
    },
  };
}

/** A source that can be followed is, unless it has a schedule. */
const scheduled = ({ config, ingester }: Generation) =>
  config.sources.map((source) => {
    const follows = source.schedule === undefined && kindOf(source.input_path).follows;
    return { ...source, awaitChanges: follows ? () => ingester.awaitChanges(source.name) : undefined };
  });

function lockFolder(dataDir: string): () => void {
  let unlock: (() => void) | undefined;
  try {
    unlock = tryLock(dataDir, "daemon");
  } catch (cause) {
    if (cause instanceof Refusal) throw cause;
    throw new Refusal("bad_data_dir", `cannot use the data folder: ${messageOf(cause)}`, { cause });
  }
  if (unlock) return unlock;
  const { pid, url } = readJson(addressFile(dataDir)) ?? {};
  const which = typeof pid === "number" && typeof url === "string" ? ` (process ${pid}, ${url})` : "";
  throw new Refusal("daemon_running", `another daemon is using ${dataDir}${which}`);
}

async function listen(app: FastifyInstance, { host, port }: Config["server"]): Promise<string> {
  try {
    await app.listen({ host, port });
  } catch (cause) {
    const why =
      codeOf(cause) === "EADDRINUSE" ? "the port is in use; choose another with --port" : messageOf(cause);
    throw new Refusal("listen_failed", `cannot listen on ${host}, port ${port}: ${why}`, { cause });
  }
  const bound = app.server.address() as AddressInfo;
  return `http://${isIPv6(bound.address) ? `[${bound.address}]` : bound.address}:${bound.port}`;
}

/** The new configuration, with the address that the daemon started with. Refuses changes that need a restart. */
function reloadable(config: Config, first: Config, log: Logger): Config {
  if (config.data_dir !== first.data_dir)
    throw new Refusal("restart_needed", "a new data_dir needs a restart");
  // A missing or emptied file is a valid configuration, but taking it would stop every schedule and drop the token.
  if (config.sources.length === 0 && first.sources.length > 0)
    throw new Refusal("restart_needed", "it has no sources; if that is meant, restart the daemon");
  const { host, port } = first.server;
  if (config.server.host !== host || config.server.port !== port) {
    log.warn("a new server.host or server.port takes effect at the next start");
  }
  const server = { ...config.server, host, port };
  checkExposure(server);
  return { ...config, server };
}
