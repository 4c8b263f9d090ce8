import { expect, onTestFinished } from "vitest";
import { configSchema, DEFAULT_GRAPH } from "../../src/config/schema.js";
import { openView } from "../../src/ledger/graph/open-view.js";
import { stringTerm } from "../../src/rdf/statement.js";
import { feed } from "../../src/store/feed.js";
import { openStore } from "../../src/store/open.js";

export const GRAPH = DEFAULT_GRAPH;
export const JSON_RESULTS = "application/sparql-results+json";
export const signal = new AbortController().signal;

export const says = (text: string, subject = "s") => `<urn:ex:${subject}> <urn:ex:says> ${stringTerm(text)}`;
export const many = (count: number, name = "n") =>
  Array.from({ length: count }, (_, n) => says(`${name}${n}`));
export const SAID = "SELECT ?o { ?s <urn:ex:says> ?o }";

export const failure = (code: string, message: RegExp = /./) => ({
  code,
  message: expect.stringMatching(message),
});

export async function collect(items) {
  const all = [];
  for await (const item of items) all.push(item);
  return all;
}

export function ledgerQuads(dataDir: string): string[] {
  const view = openView(dataDir);
  try {
    return [...view.quads()].flat().sort();
  } finally {
    view.close();
  }
}

/** A store with shorthands, closed when the current test ends. */
export function wrap(store, dataDir?: string) {
  onTestFinished(() => store.close());
  const query = (sparql: string, more = {}) =>
    store.query({ sparql, resultsType: JSON_RESULTS, graphType: "application/n-triples", ...more });
  return {
    store,
    query,
    /** Does nothing for the embedded store, which has no follower. */
    publish: async (onPosition?) => store.follower && feed(store.follower, dataDir, { signal, onPosition }),
    /** The values of the first variable, sorted. */
    async column(sparql: string, more = {}) {
      const { head, results } = JSON.parse((await query(sparql, more)).body);
      return results.bindings.map((row) => row[head.vars[0]].value).sort();
    },
    exported: async (graph?: string) => (await collect(store.export(graph))).flat().sort(),
    differences: () => collect(store.differences(signal)),
  };
}

export const open = (dataDir: string, input = {}, warn?: (message: string) => void) =>
  wrap(
    openStore({ dataDir, warn, config: { ...configSchema.parse(input), baseDir: dataDir } }).store,
    dataDir,
  );
