import type { Position } from "../ledger/graph/graph-view.js";

export interface QueryRequest {
  /** The standard prefixes are declared for it. An update is refused. */
  sparql: string;
  /** For SELECT and ASK: a SPARQL results media type (JSON, XML, CSV or TSV). */
  resultsType: string;
  /** For CONSTRUCT and DESCRIBE: an RDF media type. */
  graphType: string;
  /** The protocol's dataset parameters. With neither, and no FROM, the default graph is all but provenance. */
  defaultGraphs?: readonly string[];
  namedGraphs?: readonly string[];
  signal?: AbortSignal;
}

export interface QueryAnswer {
  form: "select" | "ask" | "construct" | "describe";
  mediaType: string;
  body: string;
}

/** A quad of the ledger's that the store lacks, or one in our graphs there that no fragment asserts. */
export interface Difference {
  kind: "missing" | "leftover";
  nquad: string;
}

/** What answers SPARQL. It follows the ledger's change log; failures are QuadmillErrors. */
export interface Store {
  /** The embedded store sees every commit made before the call; a remote one, all that was published. */
  query(request: QueryRequest): Promise<QueryAnswer>;

  /**
   * Resolves once every commit made before the call is durable in the store. Safe to call at any time.
   * `onPublished` hears of each position whose later entries are all that the store still needs of the log.
   */
  publish(signal: AbortSignal, onPublished?: (position: Position) => void): Promise<void>;

  /** By hash, the IRI of a doc:File that another program wrote into the graph. Never one of ours, nor an imported one. */
  foreignFiles(graph: string, hashes: readonly string[], signal: AbortSignal): Promise<Map<string, string>>;

  /** The quads of one graph or of all of Quadmill's, as batches of N-Quads lines. Streams. */
  export(graph?: string, signal?: AbortSignal): AsyncIterable<string[]>;

  /** The ids of other ledgers whose marker names this source. */
  otherLedgers(source: { root: string; graph: string }, signal: AbortSignal): Promise<string[]>;

  /** Removes a ledger's marker, and none of its quads. */
  dropMarker(ledgerId: string, signal: AbortSignal): Promise<void>;

  /** Our graphs in the store against the ledger, literals by value. Publishes nothing. Streams. */
  differences(signal: AbortSignal): AsyncIterable<Difference>;

  /** Sends every quad again, and removes leftovers, as `differences` gave them, unless they are asserted by now. */
  mend(repair: { resend: boolean; remove: readonly string[] }, signal: AbortSignal): Promise<void>;

  close(): Promise<void>;
}
