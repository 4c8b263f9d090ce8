import type { Triple } from "../../rdf/statement.js";
import { type Database, paged } from "../database.js";
import { fromJson, toJson } from "../packing.js";

export interface StoredRule {
  id: number;
  name: string;
  /** Null until the rule has claimed it. */
  graph: string | null;
  triples: number;
  /** Null unless its output is a SHACL report. */
  violations: number | null;
  /** Why its last attempt failed. */
  failure?: { code: string; message: string };
}

type Row = Omit<StoredRule, "failure"> & { failure: string | null };

const parse = (row: Row): StoredRule => ({ ...row, failure: fromJson(row.failure) });

export class Rules {
  constructor(private readonly db: Database) {}

  all(): StoredRule[] {
    return this.db.all<Row>("SELECT * FROM rules ORDER BY name").map(parse);
  }

  byName(name: string): StoredRule | undefined {
    const row = this.db.get<Row>("SELECT * FROM rules WHERE name = ?", name);
    return row && parse(row);
  }

  /** The rule of that name, which is added if there is none. */
  ensure(name: string): StoredRule {
    if (!this.byName(name)) this.db.write(() => this.db.run("INSERT INTO rules (name) VALUES (?)", name));
    return this.byName(name)!;
  }

  claim(id: number, graph: string): void {
    this.db.write(() => this.db.run("UPDATE rules SET graph = ? WHERE id = ?", graph, id));
  }

  setFailure(id: number, failure: StoredRule["failure"]): void {
    this.db.write(() => this.db.run("UPDATE rules SET failure = ? WHERE id = ?", toJson(failure), id));
  }

  /** Replaces a rule's fragment, and gives the difference. Only a `Commit` may call it. */
  replaceOutput(
    id: number,
    triples: readonly Triple[],
    violations: number | null,
  ): { added: Triple[]; removed: Triple[] } {
    const fresh = new Set(triples);
    this.db.run("UPDATE rules SET triples = ?, violations = ? WHERE id = ?", fresh.size, violations, id);
    const removed: Triple[] = [];
    const page =
      "SELECT triple FROM rule_triples WHERE rule_id = ? AND triple > ? ORDER BY triple LIMIT 2000";
    for (const triple of paged<Triple>((last) => this.db.values(page, id, last ?? "")))
      if (!fresh.delete(triple)) removed.push(triple);
    for (const triple of removed)
      this.db.run("DELETE FROM rule_triples WHERE rule_id = ? AND triple = ?", id, triple);
    for (const triple of fresh) this.db.run("INSERT INTO rule_triples VALUES (?, ?)", id, triple);
    return { added: [...fresh], removed };
  }

  /** Its output must have been emptied first. */
  remove(id: number): void {
    this.db.run("DELETE FROM rules WHERE id = ?", id);
  }

  /** Call it in the transaction that forgets a file. */
  noteForgetting(): void {
    this.db.run("UPDATE ledger SET forgotten_seq = (SELECT max(seq) FROM changes)");
  }

  /** Whether a file was forgotten after that entry of the change log. */
  forgottenSince(seq: number): boolean {
    return this.db.value<number>("SELECT forgotten_seq FROM ledger")! >= seq;
  }
}
