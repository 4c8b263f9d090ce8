import { accessSync, constants, existsSync, mkdirSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import Sqlite from "better-sqlite3";
import { codeOf, messageOf, QuadmillError, Refusal } from "../errors.js";
import { defineMigrationFunctions } from "./migration-2.js";
import { MIGRATIONS } from "./migrations.js";
import { giveUpSpareRoom, isDiskFull, keepSpareRoom } from "./spare-room.js";
import { requireSqlite } from "./sqlite-binary.js";

const APPLICATION_ID = 0x514d494c; // "QMIL"
/** Another process may be committing a fragment of millions of quads. */
const BUSY_TIMEOUT_MS = 600_000;
const WAL_BYTES = 32 * 2 ** 20;

export const ledgerPath = (dataDir: string): string => join(dataDir, "ledger.sqlite");

const MAKE_ROOM =
  "Free some space, but delete nothing in the data folder. What was committed is safe, and the next run resumes.";

export const diskFull = (dataDir: string, cause: unknown): Refusal =>
  new Refusal("disk_full", `The disk of the data folder ${dataDir} is full. ${MAKE_ROOM}`, { cause });

/** Unlike `existsSync`, it throws for a folder that we may not enter, so that its ledger is not taken to be missing. */
function isThere(path: string): boolean {
  try {
    return Boolean(statSync(path));
  } catch (error) {
    if (/^(ENOENT|ENOTDIR)$/.test(codeOf(error) ?? "")) return false;
    throw error;
  }
}

/**
 * If a ledger may exist, never advise using another data folder: that would start afresh, without the consumed
 * objects.
 */
function adviceOn(cause: unknown, path: string): string {
  if (/^SQLITE_(NOTADB|CORRUPT)/.test(codeOf(cause) ?? ""))
    return 'Restore a backup, or move it away and run "quadmill rebuild".';
  if (codeOf(cause)?.startsWith("SQLITE_BUSY"))
    return "Another program has locked it. Try again when that has ended.";
  let code = codeOf(cause);
  try {
    for (const each of [dirname(path), path, `${path}-wal`, `${path}-shm`].filter((one) => existsSync(one)))
      accessSync(each, constants.R_OK | constants.W_OK);
  } catch (error) {
    code = codeOf(error);
  }
  if (code === "EROFS")
    return "Its file system is read-only. Mount it for writing, which even reading a ledger needs.";
  if (code === "EACCES" || code === "EPERM")
    return "This user must be able to read and write the data folder and its files. Run as their owner, or change their permissions.";
  if (code === "ENOTDIR" || code === "EEXIST") return "A file is in the way. Check data_dir and --data-dir.";
  return "Check that its disk is mounted and sound, and try again. Leave the data folder as it is.";
}

interface Group {
  works: (() => unknown)[];
  results: Promise<unknown[]>;
}

/** One connection to the ledger, which prepares each statement once. */
export class Database {
  readonly #statements = new Map<string, Sqlite.Statement>();
  #group?: Group;

  private constructor(readonly sqlite: Sqlite.Database) {}

  /** Without `create`, a folder that has no ledger gives an empty one in memory, and stays as it is. */
  static open(dataDir: string, { create }: { create: boolean }): Database {
    requireSqlite();
    const path = ledgerPath(dataDir);
    let sqlite: Sqlite.Database | undefined;
    try {
      if (create) mkdirSync(dataDir, { recursive: true, mode: 0o700 });
      sqlite = new Sqlite(create || isThere(path) ? path : ":memory:", { timeout: BUSY_TIMEOUT_MS });
      migrate(sqlite, path);
      sqlite.pragma("synchronous = NORMAL");
      sqlite.pragma("cache_size = -48000");
      sqlite.pragma(`journal_size_limit = ${WAL_BYTES}`);
      // A page that several commits change is then copied into the ledger once.
      sqlite.pragma(`wal_autocheckpoint = ${WAL_BYTES / 4096}`);
      if (create) keepSpareRoom(dataDir);
      return new Database(sqlite);
    } catch (cause) {
      sqlite?.close();
      if (cause instanceof Refusal) throw cause;
      if (!isDiskFull(cause, dataDir)) {
        const message = `Cannot open the ledger ${path}: ${messageOf(cause)}. ${adviceOn(cause, path)}`;
        throw new Refusal("ledger_unusable", message, { cause });
      }
      if (giveUpSpareRoom(dataDir)) return Database.open(dataDir, { create });
      throw diskFull(dataDir, cause);
    }
  }

  get<Row>(sql: string, ...params: unknown[]): Row | undefined {
    return this.#prepare(sql).get(...params) as Row | undefined;
  }

  all<Row>(sql: string, ...params: unknown[]): Row[] {
    return this.#prepare(sql).all(...params) as Row[];
  }

  /** The first column of the first row. */
  value<Value>(sql: string, ...params: unknown[]): Value | undefined {
    return this.#prepare(sql)
      .pluck()
      .get(...params) as Value | undefined;
  }

  values<Value>(sql: string, ...params: unknown[]): Value[] {
    return this.#prepare(sql)
      .pluck()
      .all(...params) as Value[];
  }

  run(sql: string, ...params: unknown[]): { changes: number; id: number } {
    const { changes, lastInsertRowid } = this.#prepare(sql).run(...params);
    return { changes, id: Number(lastInsertRowid) };
  }

  /** All or nothing. With `durable` it is on disk on return; without, it survives the process but not the machine. */
  write<T>(work: () => T, { durable = false } = {}): T {
    if (this.sqlite.inTransaction) return work();
    try {
      if (durable) this.sqlite.pragma("synchronous = FULL");
      this.run("BEGIN IMMEDIATE");
      const result = work();
      this.run("COMMIT");
      return result;
    } catch (cause) {
      if (this.sqlite.inTransaction) this.run("ROLLBACK");
      if (!codeOf(cause)?.startsWith("SQLITE_")) throw cause;
      const [code, advice] = isDiskFull(cause, dirname(this.sqlite.name))
        ? ["disk_full", `the disk is full. ${MAKE_ROOM}`]
        : ["ledger_failed", `${messageOf(cause)}. What was committed before is safe.`];
      throw new QuadmillError(code, `Cannot write ${this.sqlite.name}: ${advice}`, { cause });
    } finally {
      if (durable) this.sqlite.pragma("synchronous = NORMAL");
    }
  }

  /**
   * As `write`, but in one transaction with all else that is asked for before the event loop turns. A transaction costs
   * several times as much as a small row does. If one piece of work throws, all of them fail.
   */
  async writeSoon<T>(work: () => T): Promise<T> {
    const group = (this.#group ??= this.#newGroup());
    const index = group.works.push(work) - 1;
    return (await group.results)[index] as T;
  }

  /** Every read in `work` sees one moment's state, whatever other processes commit. */
  read<T>(work: () => T): T {
    return this.sqlite.transaction(work)();
  }

  #newGroup(): Group {
    const works: Group["works"] = [];
    const results = new Promise((resolve) => process.nextTick(resolve)).then(() => {
      this.#group = undefined;
      return this.write(() => works.map((work) => work()));
    });
    return { works, results };
  }

  #prepare(sql: string): Sqlite.Statement {
    let statement = this.#statements.get(sql);
    if (!statement) this.#statements.set(sql, (statement = this.sqlite.prepare(sql)));
    return statement;
  }
}

/** Reads a query page by page, so that no statement stays open while the caller writes or waits. */
export function* paged<Row>(nextPage: (last: Row | undefined) => Row[]): Generator<Row> {
  for (let page = nextPage(undefined); page.length > 0; page = nextPage(page.at(-1))) yield* page;
}

function migrate(sqlite: Sqlite.Database, path: string): void {
  const format = () => sqlite.pragma("user_version", { simple: true }) as number;
  const ours = sqlite.prepare(
    `SELECT (SELECT * FROM pragma_application_id) = ${APPLICATION_ID} OR NOT EXISTS (SELECT 1 FROM sqlite_schema)`,
  );
  if (!ours.pluck().get()) {
    throw new Refusal("ledger_unusable", `${path} is not a Quadmill ledger. Choose another --data-dir.`);
  }
  if (format() > MIGRATIONS.length) {
    throw new Refusal(
      "ledger_too_new",
      `${path} has format ${format()}, and this Quadmill reads up to ${MIGRATIONS.length}. Upgrade Quadmill.`,
    );
  }
  // It has an effect only before the first page is written.
  if (format() === 0) sqlite.pragma("auto_vacuum = INCREMENTAL");
  sqlite.pragma("journal_mode = WAL");
  if (format() === MIGRATIONS.length) return;
  defineMigrationFunctions(sqlite);
  sqlite
    .transaction(() => {
      // Check the format again under the write lock: another process may have migrated the ledger first.
      for (const migration of MIGRATIONS.slice(format())) sqlite.exec(migration);
      sqlite.pragma(`application_id = ${APPLICATION_ID}`);
      sqlite.pragma(`user_version = ${MIGRATIONS.length}`);
    })
    .immediate();
}
