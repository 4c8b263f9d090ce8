import { randomBytes } from "node:crypto";
import { type Database, paged } from "../database.js";
import type { Change, ChangedFile, Fidelity, Position, Stamp } from "./graph-view.js";
import { correctionsOf } from "../history/corrections.js";
import { packLines, unpackLines } from "../packing.js";

const ENTRY_CHARS = 2_000_000;
/** This much of the log is kept, so that the embedded store or a restored server can catch up from it. */
const KEPT_ENTRIES = 500;
const KEPT_BYTES = 32_000_000;
/**
 * The embedded store needs less between runs: catching up with a large share of the graph is little quicker than loading
 * all of it. A server that is restored needs all that it can get, since only the log says what was retracted.
 */
const IDLE_BYTES = `max(1e6, min(${KEPT_BYTES}, (SELECT chars FROM ledger) / 100))`;
const ENTRY_BYTES = "ifnull(length(added), 0) + ifnull(length(removed), 0) + ifnull(length(files), 0)";

export class ChangeLog {
  constructor(private readonly db: Database) {}

  head(): Position {
    return this.db.get<Position>("SELECT seq, token FROM changes ORDER BY seq DESC LIMIT 1")!;
  }

  after(position: Position, { quads = true } = {}): Iterable<Change> | undefined {
    const { seq, token } = position;
    if (this.db.value("SELECT token FROM changes WHERE seq = ?", seq) !== token) return undefined;
    const entries = this.entriesAfter(seq, { quads });
    return quads ? this.#corrected(position, entries) : entries;
  }

  /** How well the quads of the entries after this one say what has changed since. */
  fidelityAfter(seq: number): Fidelity {
    const sql = `SELECT CASE WHEN @seq < uncorrected_seq THEN 'incomplete' WHEN @seq < rewritten_seq THEN 'corrected'
      ELSE 'exact' END FROM ledger`;
    return this.db.value<Fidelity>(sql, { seq })!;
  }

  /** As they are stored, with no corrections. */
  entriesAfter(seq: number, { quads = true } = {}): Iterable<Change> {
    return paged<Change>((last) =>
      this.db
        .all<Position & Stamp & Record<"added" | "removed" | "files", Buffer | null>>(
          `SELECT seq, token, run, time_ms AS timeMs, files, ${quads ? "added, removed" : "NULL AS added, NULL AS removed"}
           FROM changes WHERE seq = ?`,
          (last?.seq ?? seq) + 1,
        )
        .map((row) => ({
          ...row,
          added: unpackLines(row.added),
          removed: unpackLines(row.removed),
          files: unpackLines(row.files).map((line) => ({
            sha256: line.slice(0, 64),
            source: line.slice(65),
          })),
        })),
    );
  }

  /** The last entry that a follower is known to have. Undefined if the log is not kept for it. */
  positionOf(follower: string): number | undefined {
    return this.db.value<number>("SELECT seq FROM followers WHERE name = ?", follower);
  }

  /** The log is kept from this entry on, until the follower gets a later position. */
  setPosition(follower: string, seq: number): void {
    if (this.positionOf(follower) === seq) return;
    this.db.write(() => this.db.run("INSERT OR REPLACE INTO followers VALUES (?, ?)", follower, seq));
  }

  followers(): string[] {
    return this.db.values("SELECT name FROM followers");
  }

  /** Keeps the log for these followers and no others. For a new one, it is kept from the head. */
  keepFor(followers: readonly string[]): void {
    for (const name of this.followers()) {
      if (!followers.includes(name))
        this.db.write(() => this.db.run("DELETE FROM followers WHERE name = ?", name));
    }
    for (const name of followers) this.setPosition(name, this.positionOf(name) ?? this.head().seq);
  }

  /** Stops keeping the log for a follower that is more than `maxBytes` of it behind. An entry counts as at least 4 KB. */
  limitBacklog(follower: string, maxBytes: number): void {
    const sql = `SELECT sum(max(${ENTRY_BYTES}, 4096)) FROM changes WHERE seq > (SELECT seq FROM followers WHERE name = ?)`;
    if (this.db.value<number>(sql, follower)! > maxBytes)
      this.db.write(() => this.db.run("DELETE FROM followers WHERE name = ?", follower));
  }

  /** When the oldest entry after this one that is still in the log was made. */
  timeAfter(seq: number): number | undefined {
    return this.db.value(
      "SELECT time_ms FROM changes WHERE seq > ? AND time_ms IS NOT NULL ORDER BY seq",
      seq,
    );
  }

  /** Drops old entries, but none that the history or the slowest follower still needs. */
  trim(): void {
    const oldestKept = this.db.value<number | null>(
      `SELECT min(seq) FROM (
         SELECT seq, sum(bytes) OVER (ORDER BY seq DESC) AS total FROM (
           SELECT seq, ${ENTRY_BYTES} AS bytes
           FROM changes ORDER BY seq DESC LIMIT ${KEPT_ENTRIES}))
       WHERE total <= iif(EXISTS (SELECT 1 FROM runs WHERE running UNION ALL SELECT 1 FROM followers),
         ${KEPT_BYTES}, ${IDLE_BYTES})`,
    );
    const slowest = this.db.value<number | null>("SELECT min(seq) FROM followers");
    const earliest = this.db.value<number | null>("SELECT min(seq) FROM history_commits");
    const floor = Math.min(oldestKept ?? this.head().seq, slowest ?? Infinity, earliest ?? Infinity);
    this.db.run("DELETE FROM changes WHERE seq < ?", floor);
    this.db.run("DELETE FROM departures WHERE after_seq < ? AND NOT forgotten", floor - 1);
  }

  /** An entry's corrections come before it, at the position before it: a follower that is cut off gets them again. */
  *#corrected({ seq, token }: Position, entries: Iterable<Change>): Generator<Change> {
    for (const entry of entries) {
      for (const quads of correctionsOf(this.db, entry.seq))
        yield { seq, token, run: null, timeMs: entry.timeMs, files: [], ...quads };
      yield entry;
      ({ seq, token } = entry);
    }
  }
}

/** For what changes files' descriptions and no quad, outside a commit. Call it inside a transaction. */
export const logFiles = (db: Database, files: readonly ChangedFile[]): void =>
  new ChangeWriter(db, { run: null, timeMs: Date.now() }).flush(files);

const charsOf = (lines: string[]) => lines.reduce((sum, { length }) => sum + length, 0);

/** Gathers one transaction's net change, and appends it to the log in entries of bounded size. */
export class ChangeWriter {
  /** No quad comes twice. So until one leaves there is nothing to undo, and a list costs far less than a map. */
  #pending: string[] | Map<string, 1 | -1> = [];
  #chars = 0;

  constructor(
    private readonly db: Database,
    private readonly stamp: Stamp,
  ) {}

  /** Notes that a quad was added (1) or removed (-1). Returns true if that undid a change that was still pending. */
  note(nquad: string, sign: 1 | -1): boolean {
    if (sign < 0 && Array.isArray(this.#pending))
      this.#pending = new Map(this.#pending.map((added) => [added, 1]));
    if (Array.isArray(this.#pending)) this.#pending.push(nquad);
    else if (this.#pending.delete(nquad)) return true;
    else this.#pending.set(nquad, sign);
    this.#chars += nquad.length;
    if (this.#chars > ENTRY_CHARS) this.flush();
    return false;
  }

  /** `files` are for the transaction's last entry. */
  flush(files: readonly ChangedFile[] = []): void {
    const pending = this.#pending;
    const added = Array.isArray(pending) ? pending : [];
    const removed: string[] = [];
    if (!Array.isArray(pending))
      for (const [nquad, sign] of pending) (sign > 0 ? added : removed).push(nquad);
    if (added.length + removed.length + files.length === 0) return;
    this.db.run(
      "INSERT INTO changes (token, run, time_ms, added, removed, files) VALUES (?, ?, ?, ?, ?, ?)",
      randomBytes(16).toString("hex"),
      this.stamp.run,
      this.stamp.timeMs,
      packLines(added),
      packLines(removed),
      packLines(files.map(({ sha256, source }) => `${sha256} ${source}`)),
    );
    this.db.run(
      "UPDATE ledger SET quads = quads + ?, chars = chars + ?",
      added.length - removed.length,
      charsOf(added) - charsOf(removed),
    );
    this.#pending = [];
    this.#chars = 0;
  }
}
