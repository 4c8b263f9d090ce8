import { splitNquad, type Triple } from "../../rdf/statement.js";

/** Blocks are kept short because some parsers, like SPARQL 1.1's grammar, recurse for each triple of a block. */
const TRIPLES_IN_A_BLOCK = 200;

/** Virtuoso compiles an operation to SQL, of at most 10,000 lines. */
const QUADS_IN_AN_OPERATION = 2000;

/** DELETE DATA or INSERT DATA operations for N-Quads lines. There is none if there are no lines. */
export function dataOperations(verb: "DELETE" | "INSERT", lines: Iterable<string>): string[] {
  const all = [...lines];
  const operations: string[] = [];
  for (let at = 0; at < all.length; at += QUADS_IN_AN_OPERATION)
    operations.push(`${verb} DATA {\n${blocksOf(all.slice(at, at + QUADS_IN_AN_OPERATION)).join("\n")}\n}`);
  return operations;
}

function blocksOf(lines: string[]): string[] {
  const blocks: string[] = [];
  const open = new Map<string, Triple[]>();
  const close = (triples: Triple[], graph: string) => {
    blocks.push(`GRAPH <${graph}> {\n${triples.join(" .\n")}\n}`);
    open.delete(graph);
  };
  for (const line of lines) {
    const { triple, graph } = splitNquad(line);
    const triples = open.get(graph) ?? [];
    open.set(graph, triples);
    if (triples.push(guardEscapes(triple)) === TRIPLES_IN_A_BLOCK) close(triples, graph);
  }
  open.forEach(close);
  return blocks;
}

/**
 * SPARQL 1.1 (19.2) expands \u escapes before parsing, which would turn the text `\\u0022` into `\"`. So that "u"
 * is itself escaped. The text then comes out the same, whether a server expands escapes before or during parsing.
 */
export function guardEscapes(triple: Triple): string {
  if (!triple.includes("\\\\")) return triple;
  return triple.replace(/\\\\([uU]?)/g, (pair, letter: string) =>
    letter ? `\\\\\\u00${letter.charCodeAt(0).toString(16)}` : pair,
  );
}

/** Lines in groups of at most `maxBytes`. A longer line is a group of its own. */
export function* inRequests(lines: Iterable<string>, maxBytes: number): Iterable<string[]> {
  let batch: string[] = [];
  let bytes = 0;
  for (const line of lines) {
    const size = Buffer.byteLength(line);
    if (bytes > 0 && bytes + size > maxBytes) {
      yield batch;
      [batch, bytes] = [[], 0];
    }
    batch.push(line);
    bytes += size;
  }
  if (batch.length > 0) yield batch;
}
