import { DEFAULT_GRAPH, type StoreConfig } from "../../config/schema.js";
import { toBytes } from "../../config/units.js";
import type { GraphView } from "../../ledger/graph/graph-view.js";
import { provenanceGraph } from "../../rdf/iri.js";
import { splitNquad } from "../../rdf/statement.js";
import { feedLocked, goalOf, withFollowerLock } from "../feed.js";
import type { Follower } from "../follower.js";
import { gaveUpWaiting, type QueryLimits } from "../query-limits.js";
import { checkGraphName, mistakeIn, prepareQuery, type Dataset } from "../query-text.js";
import type { AnswerStream, QueryAnswer, QueryRequest, Store } from "../store.js";
import { frozen, withView } from "../with-view.js";
import { Comparison, type Difference } from "./comparison.js";
import { Endpoint } from "./endpoint.js";
import { foreignFiles } from "./foreign-files.js";
import { checkServer, statusOf, type StoreStatus } from "./health.js";
import { dropMarker, isMarkerQuad, ledgersClaiming, ledgersNaming } from "./marker.js";
import { loadSpeller, readGraph } from "./read-graph.js";
import { refuseService, RunningQueries } from "./running-query.js";
import { StoreFollower } from "./store-follower.js";
import { dataOperations, inRequests } from "./update-text.js";
import { standardAsk } from "./virtuoso.js";

export interface RemoteOptions {
  dataDir: string;
  config: StoreConfig;
  limits: QueryLimits;
  /** The configured sources' graphs, so that a machine with no ledger can query them too. */
  configuredGraphs: readonly string[];
  /** The same for the configured rules. */
  ruleGraphs?: readonly string[];
  warn?: (message: string) => void;
}

/** Any SPARQL 1.1 server, through standard Query and Update. Other programs and ledgers may write to it too. */
export class RemoteStore implements Store {
  /** Keeps the server in step with the ledger. */
  readonly follower: Follower;
  readonly #options: RemoteOptions;
  readonly #endpoint: Endpoint;
  /** For checks, which should not wait long for a server that is down. */
  readonly #impatient: Endpoint;
  readonly #maxRequestBytes: number;
  readonly #queries: RunningQueries;
  #checked = false;

  constructor(options: RemoteOptions) {
    this.#options = options;
    this.#queries = new RunningQueries(options.limits, gaveUpWaiting);
    this.#endpoint = new Endpoint(options.config);
    this.#impatient = new Endpoint({
      ...options.config,
      timeout: options.config.timeout ?? "10s",
      max_retries: 0,
    });
    this.#maxRequestBytes = toBytes(options.config.max_request_size ?? "2MB");
    this.follower = new StoreFollower(this.#endpoint, options.dataDir, this.#maxRequestBytes, options.warn);
  }

  /**
   * Throws a Refusal if a URL is wrong or the server changes text, but not if it is down. `graph` is the one that the
   * caller will write to. Without `write`, only query_url is tried. Once a server has passed, it is not asked again.
   */
  async check(graph: string, options: { write: boolean; signal: AbortSignal }): Promise<void> {
    if (this.#checked) return;
    const goal = { ...withView(this.#options.dataDir, goalOf), sources: [], graphs: [graph] };
    this.#checked = await checkServer(this.#impatient, goal, options);
  }

  status(signal: AbortSignal): Promise<StoreStatus> {
    const { dataDir } = this.#options;
    const reader = new StoreFollower(this.#impatient, dataDir, this.#maxRequestBytes);
    return statusOf(reader, withView(dataDir, goalOf), signal);
  }

  async query(request: QueryRequest): Promise<QueryAnswer> {
    const { form, mediaType, first } = await this.#ask(request);
    return { form, mediaType, body: first };
  }

  stream(request: QueryRequest): Promise<AnswerStream> {
    return this.#ask(request, this.#options.limits.maxStreamBytes);
  }

  /** By hash, the IRI of a doc:File that another program wrote into the graph. Never one that we made or imported. */
  async foreignFiles(
    graph: string,
    hashes: readonly string[],
    signal: AbortSignal,
  ): Promise<Map<string, string>> {
    checkGraphName(graph);
    return foreignFiles({ endpoint: this.#endpoint, dataDir: this.#options.dataDir }, graph, hashes, signal);
  }

  async *export(graph?: string, signal: AbortSignal = new AbortController().signal): AsyncIterable<string[]> {
    if (graph !== undefined) checkGraphName(graph);
    for (const name of graph === undefined ? this.#ourDataset().namedGraphs : [graph]) {
      for await (const batch of readGraph(this.#endpoint, name, signal)) {
        yield batch.map(({ canonical }) => canonical);
      }
    }
  }

  /** The ids of other ledgers whose marker names this source. */
  async otherLedgers(source: { root: string; graph: string }, signal: AbortSignal): Promise<string[]> {
    [source.root, source.graph].forEach(checkGraphName);
    const own = withView(this.#options.dataDir, (view) => view.ledgerId);
    return (await ledgersNaming(this.#endpoint, source, signal)).filter((id) => id !== own);
  }

  /** The ids of other ledgers whose marker says that they write to this graph. */
  async otherClaimants(graph: string, signal: AbortSignal): Promise<string[]> {
    checkGraphName(graph);
    const own = withView(this.#options.dataDir, (view) => view.ledgerId);
    return (await ledgersClaiming(this.#endpoint, graph, signal)).filter((id) => id !== own);
  }

  /** Removes a ledger's marker, and none of its quads. */
  dropMarker(ledgerId: string, signal: AbortSignal): Promise<void> {
    return this.#endpoint.update(dropMarker(ledgerId), signal);
  }

  /** Compares our graphs in the store with the ledger, literals by value. It publishes nothing first. */
  async *differences(signal: AbortSignal): AsyncIterable<Difference> {
    const comparison = new Comparison();
    try {
      // The lock stops publishing meanwhile. It is released before the first yield, so the caller may `mend`.
      await this.#withLock(signal, (view) => comparison.run(this.#endpoint, view, signal));
      yield* comparison.differences();
    } finally {
      comparison.close();
    }
  }

  /** `resend` sends every quad again. `remove` deletes leftovers from `differences`, unless they are asserted by now. */
  mend(
    { resend, remove }: { resend: boolean; remove: readonly string[] },
    signal: AbortSignal,
  ): Promise<void> {
    return this.#withLock(signal, async (view) => {
      await feedLocked(this.follower, view, { signal, refill: resend });
      for (const batch of inRequests(await unasserted(view, remove), this.#maxRequestBytes))
        await this.#endpoint.update(dataOperations("DELETE", batch).join(" ;\n"), signal);
    });
  }

  close(): Promise<void> {
    this.#queries.close();
    return Promise.resolve();
  }

  async #ask(request: QueryRequest, maxStreamBytes?: number): Promise<AnswerStream> {
    const query = prepareQuery(request);
    if (!this.#options.config.allow_service) refuseService(query, " To allow it, set store.allow_service.");
    const given = query.dataset === "from" ? undefined : query.dataset;
    const dataset = given === "ours" ? this.#ourDataset() : given;
    const running = this.#queries.admit(request.signal);
    const mend = query.form === "ask" ? (text: string) => standardAsk(text, query.mediaType) : undefined;
    // Some servers answer 500 to a query that breaks the rules of grouping.
    const rejectedAs500 = () => mistakeIn(request.sparql) !== undefined;
    return running
      .ask(this.#endpoint, query, { dataset, maxStreamBytes, mend, rejectedAs500 })
      .catch((error: unknown) => {
        running.end();
        throw error;
      });
  }

  #ourDataset(): Dataset {
    const known = withView(this.#options.dataDir, (view) => view.graphs());
    const sources = [...known.sources, ...this.#options.configuredGraphs];
    // A request that names no graph would get the server's own default, which may be everything on it.
    if (sources.length === 0) sources.push(DEFAULT_GRAPH);
    const provenance = new Set([...known.provenance, ...sources.map(provenanceGraph)]);
    const defaultGraphs = [
      ...new Set([...sources, ...known.named, ...(this.#options.ruleGraphs ?? [])]),
    ].filter((graph) => !provenance.has(graph));
    return { defaultGraphs, namedGraphs: [...defaultGraphs, ...provenance] };
  }

  #withLock(signal: AbortSignal, work: (view: GraphView) => Promise<void>): Promise<void> {
    return withFollowerLock(this.follower, this.#options.dataDir, signal, work);
  }
}

/** The lines that no fragment asserts. Each is parsed and written again, so that only quads get into an update. */
async function unasserted(view: GraphView, lines: readonly string[]): Promise<string[]> {
  const [{ parseNquads }, spell] = await Promise.all([import("../../rdf/canonical.js"), loadSpeller()]);
  return frozen(view, () =>
    parseNquads(lines).flatMap((quad) => {
      const graph = quad.graph.value;
      checkGraphName(graph);
      const stored = spell(quad, graph);
      if (!stored || isMarkerQuad(stored.canonical)) return [];
      return view.asserts(splitNquad(stored.canonical).triple, graph) ? [] : [stored.spelled];
    }),
  );
}
