// Steps' results, and who may still want them. Their text is in ./parts.ts.
import { pack } from "../../deflate.js";
import { isAboutNode, nodePrefix, type PackedParts, packParts } from "../../rdf/parts.js";
import type { Statement } from "../../rdf/statement.js";
import { doc, rdf } from "../../rdf/vocabulary.js";
import { type Answers, NEWEST_RUN, RELEASED, UNUSED } from "./answers.js";
import type { Database } from "../database.js";
import { fromJson, toJson } from "../packing.js";
import { addPart, dropParts, type Part, readParts, recentParts } from "./parts.js";
import type { UnreadNote } from "./unread.js";

/**
 * A file's node quads are compared in memory. Past this size, a result's are counted like any others, which takes
 * several times the room. A large value raises the limit, since it had to fit in memory too.
 */
const NODE_CHARS = 8_000_000;
const NODE_CHARS_BY_VALUE = 2;
const PART_CHARS = 1_000_000;

interface Failure {
  code: string;
  class: "validation" | "processing" | "timeout" | "connection";
  message: string;
  permanent: boolean;
}

interface Fields {
  node: string;
  valueHash?: string;
  expiresAtMs?: number;
  failure?: Failure;
  unread?: UnreadNote[];
}

interface NewResult extends Fields {
  value?: string;
  answers?: number[];
  statements?: Iterable<Statement[]> | AsyncIterable<Statement[]>;
  base?: { id: number; value: string };
  packed?: PackedParts;
}

/** What `put` has read of a result's statements and not yet stored, and a count of all. */
interface Gathered {
  nodes: Statement[];
  shared: Statement[];
  chars: number;
  count: number;
  hasChunks: boolean;
}

export interface StoredResult extends Fields {
  id: number;
  createdAtMs: number;
  statementCount: number;
}

interface Row {
  id: number;
  node: string;
  created_ms: number;
  expires_ms: number | null;
  idle_since: number | null;
  statements: number;
  failure: string | null;
  value_sha256: Buffer | null;
  unread: string | null;
}

/** The end of the statement that types a node as a chunk. */
export const IS_CHUNK = ` <${rdf("type")}> <${doc("Chunk")}>`;

/** The pipeline's result store. It matches the interface in pipeline/results.ts, which the ledger may not import. */
export class Results {
  constructor(
    private readonly db: Database,
    private readonly answers: Answers,
  ) {}

  get(key: string): StoredResult | undefined {
    const row = this.#newest(key);
    if (!row) return undefined;
    // Claim it for this run. Otherwise another run, as it ends, could collect it before our commit.
    const claim = () =>
      this.db.run(
        `UPDATE results SET idle_since = iif(idle_since IS NULL, NULL, ${NEWEST_RUN}) WHERE id = ?`,
        row.id,
      );
    if (row.idle_since !== null && this.db.write(claim).changes === 0) return undefined;
    return this.#parse(row);
  }

  /** Like `get`, but it writes nothing. */
  peek(key: string): StoredResult | undefined {
    const row = this.#newest(key);
    return row && this.#parse(row);
  }

  byId(id: number): StoredResult | undefined {
    const row = this.db.get<Row>("SELECT * FROM results WHERE id = ?", id);
    return row && this.#parse(row);
  }

  /** The keys that are `word`, or begin with it and a space. */
  keysWith(word: string): string[] {
    return this.db.values("SELECT key FROM results WHERE key >= ? AND key < ?", word, `${word}!`);
  }

  /** A large result is staged in many transactions. It gets its key in the last, so no one finds half of it. */
  async put(key: string, sha256: string, result: NewResult): Promise<StoredResult> {
    const { value } = result;
    const prefix = nodePrefix(sha256);
    const gathered: Gathered = { nodes: [], shared: [], chars: 0, count: 0, hasChunks: false };
    let nodeRoom = NODE_CHARS + NODE_CHARS_BY_VALUE * (value?.length ?? 0);
    let id: number | undefined;

    const stage = () => {
      id ??= this.#insert(null, sha256, result, gathered).id;
      for (const kind of ["nodes", "shared"] as const)
        if (gathered[kind].length > 0) addPart(this.db, id, kind, pack(gathered[kind].splice(0).join("\n")));
      gathered.chars = 0;
      return id;
    };

    for await (const batch of result.statements ?? []) {
      for (const statement of batch) {
        const isNode = nodeRoom > 0 && isAboutNode(statement, prefix);
        gathered.hasChunks ||= statement.endsWith(IS_CHUNK) && statement.startsWith(prefix);
        if (isNode) nodeRoom -= statement.length;
        gathered[isNode ? "nodes" : "shared"].push(statement);
        if ((gathered.chars += statement.length) > PART_CHARS) this.db.write(stage);
      }
      gathered.count += batch.length;
    }
    if (id === undefined && (value?.length ?? 0) <= PART_CHARS)
      return this.#putSmall(key, sha256, result, gathered);

    const packedValue = value === undefined ? undefined : pack(value);
    return this.db.write(() => {
      const id = stage();
      if (packedValue) addPart(this.db, id, "value", packedValue);
      this.answers.addReferences(id, result.answers ?? []);
      const finish = "UPDATE results SET key = ?, statements = ?, has_chunks = ? WHERE id = ?";
      this.db.run(finish, key, gathered.count, Number(gathered.hasChunks), id);
      return this.byId(id)!;
    });
  }

  value({ id }: { id: number }): string | undefined {
    for (const [json] of readParts(this.db, id, "value")) return json;
    return undefined;
  }

  *statements({ id }: { id: number }): Iterable<Statement[]> {
    yield* readParts(this.db, id, "nodes");
    yield* readParts(this.db, id, "shared");
  }

  /** Makes a result unfindable, so that its step runs again. Objects that refer to it keep it until then. */
  invalidate(id: number): void {
    this.db.write(() => this.db.run("UPDATE results SET key = NULL WHERE id = ?", id));
  }

  /** Called by a commit after it added or removed a link to the result. */
  relinked(id: number): void {
    const { changes } = this.db.run(
      `UPDATE results SET idle_since = iif(EXISTS (SELECT 1 FROM links WHERE result_id = results.id), NULL, ${RELEASED}) WHERE id = ?`,
      id,
    );
    if (changes === 0) throw new Error(`Result ${id} is not in the ledger.`);
  }

  /** Drops the results that no object refers to, unless a run that is going or was cut short may want them. */
  collect(): void {
    const unused = `SELECT id FROM results WHERE ${UNUSED}`;
    this.answers.collect();
    dropParts(this.db, unused);
    this.db.run(`DELETE FROM results WHERE id IN (${unused})`);
  }

  /** It shares its transaction with the other results that are ready. */
  async #putSmall(key: string, sha256: string, result: NewResult, gathered: Gathered): Promise<StoredResult> {
    const { db } = this;
    const { value, base } = result;
    const { nodes, shared, chars } = gathered;
    const lines = { nodes, shared, value: value === undefined ? [] : [value] };
    const packAgainst = (text?: string) =>
      packParts(sha256, { value, statements: [...nodes, ...shared] }, text);
    const packed = result.packed ?? packAgainst(base?.value);
    const parts: Part[] = [];
    const stored = await db.writeSoon(() => {
      // Another process may have dropped the base meanwhile.
      const isBaseGone = base && !db.value("SELECT 1 FROM results WHERE id = ?", base.id);
      const [data, baseId] = isBaseGone ? [packAgainst(), undefined] : [packed, base?.id];
      const stored = this.#insert(key, sha256, result, gathered);
      for (const kind of ["nodes", "shared", "value"] as const) {
        if (lines[kind].length === 0) continue;
        const id = addPart(db, stored.id, kind, data[kind]!, kind === "shared" ? undefined : baseId);
        parts.push({ id, kind, lines: lines[kind] });
      }
      this.answers.addReferences(stored.id, result.answers ?? []);
      return stored;
    });
    recentParts(db).add(stored.id, parts, key.length + chars + (value?.length ?? 0));
    return stored;
  }

  #insert(key: string | null, sha256: string, result: Fields, { count, hasChunks }: Gathered): StoredResult {
    const { node, valueHash, expiresAtMs, failure, unread } = result;
    const createdAtMs = Date.now();
    const { id } = this.db.run(
      `INSERT INTO results VALUES (NULL, ?, ?, ?, ?, ${NEWEST_RUN}, ?, ?, ?, ?, unhex(?), unhex(?))`,
      [key, node, createdAtMs, expiresAtMs ?? null, count, toJson(failure)],
      [Number(hasChunks), toJson(unread), valueHash ?? null, sha256],
    );
    return { id, node, createdAtMs, statementCount: count, expiresAtMs, valueHash, failure, unread };
  }

  #newest(key: string): Row | undefined {
    return this.db.get<Row>("SELECT * FROM results WHERE key = ? ORDER BY id DESC LIMIT 1", key);
  }

  #parse(row: Row): StoredResult {
    return {
      id: row.id,
      node: row.node,
      createdAtMs: row.created_ms,
      statementCount: row.statements,
      expiresAtMs: row.expires_ms ?? undefined,
      valueHash: row.value_sha256?.toString("hex"),
      failure: fromJson(row.failure),
      unread: fromJson(row.unread),
    };
  }
}
