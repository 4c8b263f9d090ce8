import { splitNquad, type Triple } from "../../rdf/statement.js";

/** SPARQL 1.1's grammar recurses for each triple of a block, and so do some parsers. */
const TRIPLES_IN_A_BLOCK = 200;

/** A DELETE DATA or INSERT DATA operation for N-Quads lines; none for none. */
export function dataOperation(verb: "DELETE" | "INSERT", lines: Iterable<string>): string[] {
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
  return blocks.length === 0 ? [] : [`${verb} DATA {\n${blocks.join("\n")}\n}`];
}

/**
 * SPARQL 1.1 (19.2) has \u escapes expanded before parsing, which would turn the text `\\u0022` into `\"`.
 * With that "u" itself escaped, the text is the same whenever a server expands them.
 */
function guardEscapes(triple: Triple): string {
  if (!triple.includes("\\\\")) return triple;
  return triple.replace(/\\\\([uU]?)/g, (pair, letter: string) =>
    letter ? `\\\\\\u00${letter.charCodeAt(0).toString(16)}` : pair,
  );
}
