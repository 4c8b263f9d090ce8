import { spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer, type AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import type { StoreConfig } from "../../src/config/schema.js";
import { Endpoint } from "../../src/store/remote/endpoint.js";

export interface SparqlServer {
  store: StoreConfig;
  /** SIGKILL. What it had written stays on disk. */
  kill(): Promise<void>;
  /** Kills it if it is running, and starts it on the same port and data. */
  restart(): Promise<void>;
  /** Empties it. It must be running. */
  wipe(): Promise<void>;
  /** Writes to it as another program would. */
  update(sparql: string): Promise<void>;
  /** Kills it and removes its data. */
  stop(): Promise<void>;
}

/** Needs `oxigraph` on PATH. */
export const startOxigraph = () =>
  start("oxigraph", { query: "/query", update: "/update" }, (data, port) => [
    "serve",
    "--location",
    data,
    "--bind",
    `127.0.0.1:${port}`,
  ]);

/** Needs `fuseki-server` on PATH. Its storage is TDB2. */
export const startFuseki = () =>
  start("fuseki-server", { query: "/ds/query", update: "/ds/update" }, (data, port) => [
    "--localhost",
    `--port=${port}`,
    `--loc=${data}`,
    "--update",
    "/ds",
  ]);

const RDF4J_REPOSITORY = `
  @prefix rep: <http://www.openrdf.org/config/repository#> .
  [] a rep:Repository ; rep:repositoryID "ds" ; rep:repositoryImpl [
    rep:repositoryType "openrdf:SailRepository" ;
    <http://www.openrdf.org/config/repository/sail#sailImpl> [
      <http://www.openrdf.org/config/sail#sailType> "openrdf:NativeStore" ] ] .`;

/** Needs `rdf4j-server` on PATH. Its storage is the native store. */
export const startRdf4j = () =>
  start(
    "rdf4j-server",
    { query: "/repositories/ds", update: "/repositories/ds/statements" },
    (_, port) => [`${port}`],
    (url) =>
      fetch(url, { method: "PUT", headers: { "content-type": "text/turtle" }, body: RDF4J_REPOSITORY }),
  );

/** Needs `blazegraph-server` on PATH. It runs in quads mode. */
export const startBlazegraph = () =>
  start("blazegraph-server", { query: "/sparql", update: "/sparql" }, (_, port) => [`${port}`]);

/** Needs `virtuoso-t` on PATH. It asks for a password by Digest, and cuts answers at 10,000 rows, as Debian's does. */
export async function startVirtuoso(): Promise<SparqlServer> {
  const sqlPort = await freePort();
  const server = await start("virtuoso-t", { query: "/sparql", update: "/sparql-auth" }, (data, port) => {
    const settings = [
      ...["[Database]", "[Parameters]", `ServerPort = 127.0.0.1:${sqlPort}`, "DisableUnixSocket = 1"],
      ...["[HTTPServer]", `ServerPort = 127.0.0.1:${port}`, "ServerThreads = 20"],
      ...["[SPARQL]", "ResultSetMaxRows = 10000"],
    ];
    writeFileSync(join(data, "virtuoso.ini"), `${settings.join("\n")}\n`);
    return ["+foreground"];
  });
  const store = { ...server.store, username: "dba", password: "dba" };
  const endpoint = new Endpoint(store);
  const { signal } = new AbortController();
  const update = (sparql: string) => endpoint.update(sparql, signal);
  const graphs = async () =>
    (await endpoint.select("SELECT DISTINCT ?g { GRAPH ?g { ?s ?p ?o } }", signal)).map(({ g }) => g);
  // DROP ALL is not supported, and its own settings are in graphs too.
  const own = await graphs();
  async function wipe() {
    for (const graph of await graphs()) if (!own.includes(graph)) await update(`CLEAR GRAPH <${graph}>`);
  }
  return { ...server, store, update, wipe };
}

async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await new Promise((resolve) => server.close(resolve));
  return port;
}

async function start(
  program: string,
  paths: { query: string; update: string },
  args: (data: string, port: number) => string[],
  createDataset?: (queryUrl: string) => Promise<Response>,
): Promise<SparqlServer> {
  const data = mkdtempSync(join(tmpdir(), "quadmill-sparql-"));
  const port = await freePort();
  const base = `http://127.0.0.1:${port}`;
  const store = { query_url: `${base}${paths.query}`, update_url: `${base}${paths.update}` };
  // The JVM starts in half the time without its optimising compiler.
  const env = { ...process.env, JVM_ARGS: "-Xmx1g -XX:TieredStopAtLevel=1 -XX:+UseSerialGC" };
  let child: ChildProcess | undefined;
  const running = () => child !== undefined && child.exitCode === null && child.signalCode === null;
  const killNow = () => void child?.kill("SIGKILL");
  process.once("exit", killNow);

  async function kill() {
    if (!running()) return;
    const exited = once(child!, "exit");
    killNow();
    await exited;
  }

  async function restart() {
    await kill();
    let output = "";
    child = spawn(program, args(data, port), { cwd: data, env, stdio: ["ignore", "pipe", "pipe"] });
    for (const stream of [child.stdout!, child.stderr!]) {
      stream.on("data", (piece) => (output = (output + piece).slice(-2000)));
    }
    await once(child, "spawn");
    for (const deadline = Date.now() + 90_000; running() && Date.now() < deadline; await setTimeout(50)) {
      const answer = await fetch(`${store.query_url}?query=ASK%7B%7D`).catch(() => undefined);
      await answer?.text();
      if (answer?.ok) return;
      if (answer?.status === 404) await (await createDataset?.(store.query_url))?.text();
    }
    await kill();
    throw new Error(`${program} did not start:\n${output}`);
  }

  async function update(body: string) {
    const headers = { "content-type": "application/sparql-update; charset=UTF-8" };
    const answer = await fetch(store.update_url, { method: "POST", headers, body });
    const text = await answer.text();
    if (!answer.ok) throw new Error(`${program} answered ${answer.status}: ${text}`);
  }

  async function stop() {
    await kill();
    process.off("exit", killNow);
    rmSync(data, { recursive: true, force: true });
  }

  await restart().catch(async (error) => {
    await stop();
    throw error;
  });
  return { store, kill, restart, update, stop, wipe: () => update("DROP ALL") };
}
