// Reads chunks back from the quads of a step's result, so that their text is kept only once.
import { isAboutNode, nodePrefix } from "../../rdf/parts.js";
import { splitTriple, unescapeString } from "../../rdf/statement.js";
import { doc, qm } from "../../rdf/vocabulary.js";
import type { Database } from "../database.js";
import { partsOf } from "../tables/parts.js";
import { IS_CHUNK } from "../tables/results.js";

/** A node that a step made for its file, of the type doc:Chunk and with a doc:content. */
export interface StoredChunk {
  /** What follows the "#" of its IRI. */
  name: string;
  text: string;
  index?: number;
  page?: number;
  section?: string;
  overlap?: number;
  /** The ids of the first and the last stored part that have quads about it. */
  firstPart: number;
  lastPart: number;
}

const CONTENT = `<${doc("content")}>`;
const SECTION = `<${qm("section")}>`;
const INDEX = `<${doc("chunk_index")}>`;
const OVERLAP = `<${qm("overlap")}>`;
const PAGE = `<${qm("page")}>`;

/** In the order in which the step gave them. With a range of parts, only those are read. */
export function readChunks(
  db: Database,
  { resultId, sha256 }: { resultId: number; sha256: string },
  range: { firstPart?: number; lastPart?: number } = {},
): StoredChunk[] {
  const prefix = nodePrefix(sha256);
  const nodes = new Map<string, Omit<StoredChunk, "text"> & { text?: string }>();
  const typed = new Set<string>();
  for (const { id, lines } of partsOf(db, resultId, ["nodes", "shared"], range)) {
    for (const statement of lines) {
      if (!isAboutNode(statement, prefix)) continue;
      const [subject, predicate, object] = splitTriple(statement);
      const name = subject.slice(prefix.length, -1);
      const node = nodes.get(name) ?? { name, firstPart: id, lastPart: id };
      nodes.set(name, node);
      node.lastPart = id;
      if (statement.endsWith(IS_CHUNK)) typed.add(name);
      if (!object.startsWith('"')) continue;
      const literal = unescapeString(object.slice(1, object.lastIndexOf('"')));
      if (predicate === CONTENT) node.text ??= literal;
      else if (predicate === SECTION) node.section ??= literal;
      else if (predicate === INDEX && /^\d+$/.test(literal)) node.index ??= Number(literal);
      else if (predicate === PAGE && /^\d+$/.test(literal)) node.page ??= Number(literal);
      else if (predicate === OVERLAP && /^\d+$/.test(literal)) node.overlap ??= Number(literal);
    }
  }
  return [...nodes.values()].filter(
    (node): node is StoredChunk => typed.has(node.name) && node.text !== undefined,
  );
}

/** The chunks of a file. If several steps chunked it, those of the step whose id sorts first. */
export function chunksOfFile(db: Database, sha256: string): StoredChunk[] {
  const resultId = db.value<number>(
    `SELECT result_id FROM fragments JOIN results ON results.id = result_id
     WHERE graph_id IN (SELECT id FROM graphs) AND sha256 = ? AND has_chunks ORDER BY step_id, node LIMIT 1`,
    sha256,
  );
  if (resultId === undefined) return [];
  return inOrder(readChunks(db, { resultId, sha256 }));
}

export const inOrder = (chunks: StoredChunk[]): StoredChunk[] =>
  chunks.sort((a, b) => (a.index ?? 0) - (b.index ?? 0));

/** Without what each repeats of the one before. */
export const textOfChunks = (chunks: StoredChunk[]): string =>
  chunks
    .map(({ text, overlap }) => (overlap ? [...text].slice(overlap).join("").trimStart() : text))
    .join("\n\n");
