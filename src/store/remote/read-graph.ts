import { StringDecoder } from "node:string_decoder";
import type { Quad } from "n3";
import { codeOf, PermanentError } from "../../errors.js";
import { nquad, stringTerm } from "../../rdf/statement.js";
import type { Endpoint } from "./endpoint.js";
import { isMarkerQuad } from "./marker.js";

/** A quad in the store, as a line of N-Quads in two spellings. */
export interface StoredQuad {
  canonical: string;
  /** As the store spells it, which is how it has to be deleted. */
  spelled: string;
}

const TSV = "text/tab-separated-values";

/**
 * Streams a graph, without markers and without quads that no ledger could contain, such as those with a blank
 * node. It asks by SELECT, since servers build a CONSTRUCT's whole result before they send any of it.
 */
export async function* readGraph(
  endpoint: Endpoint,
  graph: string,
  signal: AbortSignal,
): AsyncIterable<StoredQuad[]> {
  const [{ Parser }, spell] = await Promise.all([import("n3"), loadSpeller()]);
  const parseRows = (rows: string[]): Quad[] => {
    try {
      // The terms of a row are in Turtle's syntax.
      return new Parser({ format: "text/turtle" }).parse(rows.map((row) => `${row} .\n`).join(""));
    } catch {
      return rows.length > 1 ? rows.flatMap((row) => parseRows([row])) : [];
    }
  };

  const form = new URLSearchParams({ query: `SELECT ?s ?p ?o { GRAPH <${graph}> { ?s ?p ?o } }` });
  const { body } = await endpoint.retrying(signal, () => endpoint.query(form, { accept: TSV, signal }));
  let header: string | undefined;
  for await (const rows of lines(body)) {
    header ??= rows.shift();
    // A server that fails after it has sent status 200 writes its error message into the result.
    if (header !== "?s\t?p\t?o" || rows.some((row) => row.split("\t").length !== 3))
      throw endpoint.notResults();
    const quads = parseRows(rows).flatMap((quad) => spell(quad, graph) ?? []);
    const data = quads.filter(({ canonical }) => !isMarkerQuad(canonical));
    if (data.length > 0) yield data;
  }
  if (header === undefined) throw endpoint.notResults();
}

/** Loads a function that gives both spellings of a quad, or undefined if no ledger could contain it. */
export async function loadSpeller(): Promise<(quad: Quad, graph: string) => StoredQuad | undefined> {
  const { toStatement } = await import("../../rdf/canonical.js");
  const refuse = () => {
    throw new PermanentError("invalid_quad", "The ledger holds no blank nodes.");
  };
  return (quad, graph) => {
    const { subject, predicate, object } = quad;
    try {
      const canonical = nquad(toStatement({ subject, predicate, object } as Quad, refuse), graph);
      if (object.termType !== "Literal" || !canonical.endsWith(`> <${graph}> .`))
        return { canonical, spelled: canonical };
      const literal = `${stringTerm(object.value)}^^<${object.datatype.value}>`;
      return { canonical, spelled: nquad(`<${subject.value}> <${predicate.value}> ${literal}`, graph) };
    } catch (error) {
      if (codeOf(error) === "invalid_quad") return undefined;
      throw error;
    }
  };
}

/** The body's lines in batches, without blank lines or empty batches. */
async function* lines(body: AsyncIterable<Uint8Array>): AsyncIterable<string[]> {
  const decoder = new StringDecoder();
  let rest = "";
  for await (const piece of body) {
    const text = decoder.write(piece);
    const end = text.lastIndexOf("\n") + 1;
    const batch = end > 0 ? (rest + text.slice(0, end)).split(/\r?\n/).filter(Boolean) : [];
    rest = end > 0 ? text.slice(end) : rest + text;
    if (batch.length > 0) yield batch;
  }
  if (rest) yield [rest];
}
