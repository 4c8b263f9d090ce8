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

/** What answers SPARQL. It follows the ledger's change log; failures are QuadmillErrors. */
export interface Store {
  /** The embedded store sees every commit made before the call; a remote one, all that was published. */
  query(request: QueryRequest): Promise<QueryAnswer>;

  /** Resolves once every commit made before the call is durable in the store. Safe to call at any time. */
  publish(signal: AbortSignal): Promise<void>;

  /** By hash, the IRI of a doc:File that another program wrote into the graph. Never one of ours, nor an imported one. */
  foreignFiles(graph: string, hashes: readonly string[], signal: AbortSignal): Promise<Map<string, string>>;

  /** The quads of one graph or of all of Quadmill's, as batches of N-Quads lines. Streams. */
  export(graph?: string, signal?: AbortSignal): AsyncIterable<string[]>;

  close(): Promise<void>;
}
