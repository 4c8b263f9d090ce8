import { finished } from "node:stream/promises";
import Assembler from "stream-json/Assembler.js";
import Parser from "stream-json/Parser.js";
import type { Endpoint } from "./endpoint.js";

/** A term in SPARQL 1.1 Query Results JSON. */
export interface ResultTerm {
  type: string;
  value: string;
  datatype?: string;
  "xml:lang"?: string;
  "its:dir"?: string;
}

export type ResultRow = Partial<Record<string, ResultTerm>> | null;

/** Streams the rows of a JSON result in batches. Throws unless the body is one whole result. */
export async function* resultRows(
  endpoint: Pick<Endpoint, "notResults" | "cutShort">,
  body: AsyncIterable<Uint8Array | string>,
  onHead?: (head: { vars?: string[] }) => void,
): AsyncIterable<ResultRow[]> {
  const parser = new Parser({ streamValues: false });
  const tree = Assembler.connectTo(parser);
  const rows: ResultRow[] = [];
  let begun = false;
  // Each row is taken out of the tree once it is whole, so the tree stays small.
  parser.on("data", () => {
    const head = tree.depth === 1 && (tree.current as { head?: object }).head;
    if (head) onHead?.(head);
    if (tree.depth !== 3 || tree.path[0] !== "results" || tree.path[1] !== "bindings") return;
    begun = true;
    if (Array.isArray(tree.current)) rows.push(...(tree.current.splice(0) as ResultRow[]));
  });
  const parsed = finished(parser).then(
    () => true,
    () => false,
  );
  // Read to the end even after a syntax error, since a connection that fails is the better explanation.
  for await (const piece of body) {
    if (!parser.destroyed) await new Promise((resolve) => parser.write(piece, resolve));
    if (rows.length > 0) yield rows.splice(0);
  }
  parser.end();
  const whole = await parsed;
  if (!begun) throw endpoint.notResults();
  if (!whole) throw endpoint.cutShort();
  if (rows.length > 0) yield rows;
}
