import { randomBytes } from "node:crypto";
import { type Database, paged } from "../database.js";
import type { Change, Position, Stamp } from "./graph-view.js";
import { packLines, unpackLines } from "../packing.js";

const ENTRY_CHARS = 2_000_000;
/** This much of the log is always kept, so that the embedded store or a restored server can catch up from it. */
const KEPT_ENTRIES = 500;
const KEPT_BYTES = 32_000_000;

export class ChangeLog {
  constructor(private readonly db: Database) {}

  head(): Position {
    return this.db.get<Position>("SELECT seq, token FROM changes ORDER BY seq DESC LIMIT 1")!;
  }

  after({ seq, token }: Position): Iterable<Change> | undefined {
    if (this.db.value("SELECT token FROM changes WHERE seq = ?", seq) !== token) return undefined;
    return paged<Change>((last) =>
      this.db
        .all<Position & Stamp & { added: Buffer | null; removed: Buffer | null }>(
          "SELECT seq, token, run, time_ms AS timeMs, added, removed FROM changes WHERE seq = ?",
          (last?.seq ?? seq) + 1,
        )
        .map((row) => ({ ...row, added: unpackLines(row.added), removed: unpackLines(row.removed) })),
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

  /** Keeps the log for these followers and no others. For a new one, it is kept from the head. */
  keepFor(followers: readonly string[]): void {
    for (const name of this.db.values<string>("SELECT name FROM followers")) {
      if (!followers.includes(name))
        this.db.write(() => this.db.run("DELETE FROM followers WHERE name = ?", name));
    }
    for (const name of followers) this.setPosition(name, this.positionOf(name) ?? this.head().seq);
  }

  /** Drops old entries, but none that the slowest follower still needs. */
  trim(): void {
    const oldestKept = this.db.value<number | null>(
      `SELECT min(seq) FROM (
         SELECT seq, sum(bytes) OVER (ORDER BY seq DESC) AS total FROM (
           SELECT seq, ifnull(length(added), 0) + ifnull(length(removed), 0) AS bytes
           FROM changes ORDER BY seq DESC LIMIT ${KEPT_ENTRIES}))
       WHERE total <= ${KEPT_BYTES}`,
    );
    const slowest = this.db.value<number | null>("SELECT min(seq) FROM followers");
    const floor = Math.min(oldestKept ?? this.head().seq, slowest ?? Infinity);
    this.db.run("DELETE FROM changes WHERE seq < ?", floor);
  }
}

/** Gathers one transaction's net change, and appends it to the log in entries of bounded size. */
export class ChangeWriter {
  readonly #pending = new Map<string, 1 | -1>();
  #chars = 0;

  constructor(
    private readonly db: Database,
    private readonly stamp: Stamp,
  ) {}

  /** Notes that a quad was added (1) or removed (-1). Returns true if that undid a change that was still pending. */
  note(nquad: string, sign: 1 | -1): boolean {
    if (this.#pending.delete(nquad)) return true;
    this.#pending.set(nquad, sign);
    this.#chars += nquad.length;
    if (this.#chars > ENTRY_CHARS) this.flush();
    return false;
  }

  flush(): void {
    if (this.#pending.size === 0) return;
    const added: string[] = [];
    const removed: string[] = [];
    let chars = 0;
    for (const [nquad, sign] of this.#pending) {
      (sign > 0 ? added : removed).push(nquad);
      chars += sign * nquad.length;
    }
    this.db.run(
      "INSERT INTO changes (token, run, time_ms, added, removed) VALUES (?, ?, ?, ?, ?)",
      randomBytes(16).toString("hex"),
      this.stamp.run,
      this.stamp.timeMs,
      packLines(added),
      packLines(removed),
    );
    this.db.run(
      "UPDATE ledger SET quads = quads + ?, chars = chars + ?",
      added.length - removed.length,
      chars,
    );
    this.#pending.clear();
    this.#chars = 0;
  }
}
