// A step's result is stored in three kinds of part: its value, its quads about its file's own nodes, and its other
// quads. A step's process may pack them, so that the ledger need not. All of this is part of the ledger's format.
import { pack } from "../deflate.js";
import { fileIri } from "./iri.js";
import type { Statement } from "./statement.js";
import { doc, qm, rdf, xsd } from "./vocabulary.js";

export type PartKind = "value" | "nodes" | "shared";

export type PackedParts = Partial<Record<PartKind, Uint8Array>>;

export const nodePrefix = (sha256: string): string => `<${fileIri(sha256)}#`;

/** `prefix` is the file's `nodePrefix`. */
export const isAboutNode = (statement: Statement, prefix: string): boolean =>
  statement.startsWith(prefix) && !statement.includes("\t");

const USUAL_TERMS = [rdf("type"), ...["Chunk", "isChunkOf", "chunk_index", "content"].map(doc), qm("section")]
  .map((iri) => `<${iri}> `)
  .concat(`"^^<${xsd("integer")}>\n`, '{"chunks":[{"iri":"","index":0,"text":"","section":"')
  .join("");

/**
 * Chunks repeat their file's text, in their value and again in their quads. So a result may have a _base_: the value
 * of the step before it, against which its value and its quads about nodes are packed.
 */
export const dictionaryOf = (base: string, sha256: string): Buffer =>
  Buffer.from(base + USUAL_TERMS + nodePrefix(sha256));

/** For a result that is small enough to have one part of each kind. */
export function packParts(
  sha256: string,
  { value, statements = [] }: { value?: string; statements?: Statement[] },
  base?: string,
): PackedParts {
  const prefix = nodePrefix(sha256);
  const dictionary = base === undefined ? undefined : dictionaryOf(base, sha256);
  const nodes = statements.filter((statement) => isAboutNode(statement, prefix));
  const shared = statements.filter((statement) => !isAboutNode(statement, prefix));
  return {
    ...(value !== undefined && { value: pack(value, { dictionary }) }),
    ...(nodes.length > 0 && { nodes: pack(nodes.join("\n"), { dictionary }) }),
    ...(shared.length > 0 && { shared: pack(shared.join("\n")) }),
  };
}
