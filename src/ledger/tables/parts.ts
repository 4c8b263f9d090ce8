// The packed text of results, as ../../rdf/parts.ts defines it. Quads about a file's own nodes normally belong to one
// file, so they are only stored here. Other quads can be shared between files, so they are also counted.
import { pack, unpack } from "../../deflate.js";
import { dictionaryOf, type PartKind } from "../../rdf/parts.js";
import type { Statement } from "../../rdf/statement.js";
import type { Database } from "../database.js";

const RECENT_CHARS = 16_000_000;

export interface Part {
  id: number;
  kind: PartKind;
  /** A value is one line. */
  lines: string[];
}

/**
 * The small results that one connection has stored and not yet committed. The next steps and the commit each read them,
 * which would otherwise unpack every one several times. A result never changes, and its id is never used again.
 */
class Recent {
  readonly #results = new Map<number, { parts: Part[]; chars: number }>();
  #chars = 0;

  get(resultId: number): Part[] | undefined {
    return this.#results.get(resultId)?.parts;
  }

  add(resultId: number, parts: Part[], chars: number): void {
    this.#results.set(resultId, { parts, chars });
    this.#chars += chars;
    if (this.#chars <= RECENT_CHARS) return;
    for (const oldest of this.#results.keys()) if (this.#chars > RECENT_CHARS / 2) this.drop(oldest);
  }

  drop(resultId: number): void {
    this.#chars -= this.#results.get(resultId)?.chars ?? 0;
    this.#results.delete(resultId);
  }
}

const recents = new WeakMap<Database, Recent>();

export function recentParts(db: Database): Recent {
  let recent = recents.get(db);
  if (!recent) recents.set(db, (recent = new Recent()));
  return recent;
}

export function addPart(
  db: Database,
  resultId: number,
  kind: PartKind,
  data: Uint8Array,
  baseId?: number,
): number {
  return db.run("INSERT INTO parts VALUES (NULL, ?, ?, ?, ?)", resultId, kind, data, baseId ?? null).id;
}

/** One query reads the part with its base, since another process may drop the base and pack the part again. */
function textOf(db: Database, id: number): string | undefined {
  const row = db.get<{ data: Buffer; base: Buffer | null; sha256: string }>(
    `SELECT p.data, b.data AS base, lower(hex(r.file_sha256)) AS sha256 FROM parts p
     LEFT JOIN parts b ON b.result_id = p.base_id AND b.kind = 'value' LEFT JOIN results r ON r.id = p.result_id
     WHERE p.id = ?`,
    id,
  );
  return row && unpack(row.data, row.base ? { dictionary: dictionaryOf(unpack(row.base), row.sha256) } : {});
}

/** A result's parts of these kinds, in order. With a range of ids, only those are read. */
export function* partsOf(
  db: Database,
  resultId: number,
  kinds: readonly PartKind[],
  { firstPart = 0, lastPart = Infinity } = {},
): Generator<Part> {
  const isWanted = ({ id, kind }: Omit<Part, "lines">) =>
    kinds.includes(kind) && id >= firstPart && id <= lastPart;
  const recent = recentParts(db).get(resultId);
  if (recent) return yield* recent.filter(isWanted);
  const sql = "SELECT id, kind FROM parts WHERE result_id = ? ORDER BY id";
  for (const { id, kind } of db.all<Omit<Part, "lines">>(sql, resultId).filter(isWanted)) {
    const text = textOf(db, id);
    if (text !== undefined) yield { id, kind, lines: kind === "value" ? [text] : text.split("\n") };
  }
}

export function* readParts(db: Database, resultId: number, kind: PartKind): Generator<Statement[]> {
  for (const { lines } of partsOf(db, resultId, [kind])) yield lines;
}

export function hasPart(db: Database, resultId: number, kind: PartKind): boolean {
  const recent = recentParts(db).get(resultId);
  if (recent) return recent.some((part) => part.kind === kind);
  return db.value("SELECT 1 FROM parts WHERE result_id = ? AND kind = ?", resultId, kind) !== undefined;
}

/** `results` is a query for ids. A part that outlives its base is packed again by itself, so the base leaves no trace. */
export function dropParts(db: Database, results: string): void {
  const orphans = `SELECT id FROM parts WHERE base_id IN (${results}) AND result_id NOT IN (${results})`;
  for (const id of db.values<number>(orphans))
    db.run("UPDATE parts SET data = ?, base_id = NULL WHERE id = ?", pack(textOf(db, id)!), id);
  db.run(`DELETE FROM parts WHERE result_id IN (${results})`);
  recents.delete(db);
}
