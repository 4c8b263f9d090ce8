import type { Database } from "../database.js";

export type Topic = "class" | "label" | "alias" | "apart" | "fixed";

/** For each topic, the sum over files for each value. */
export type Tallies = Record<Topic, Map<string, number>>;

export interface NameRow {
  name: string;
  /** Null for a name that no file has any more, or that may not be merged. */
  form: string | null;
  parent: string | null;
  reason: string | null;
  head: string | null;
  node: string | null;
}

const NAME = "WHERE graph_id = ? AND name = ?";
const SELECT = "SELECT name, form, parent, reason, head, node FROM names";

/** The names of one graph that `resolve` works on. */
export class Names {
  constructor(
    private readonly db: Database,
    private readonly graphId: number,
  ) {}

  add(name: string, topic: Topic, value: string, amount: number): void {
    const key = [this.graphId, name, topic, value];
    const sql =
      "INSERT INTO name_tallies VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET amount = amount + excluded.amount RETURNING amount";
    if (this.db.value<number>(sql, key, amount) === 0)
      this.db.run(`DELETE FROM name_tallies ${NAME} AND topic = ? AND value = ?`, key);
  }

  tallies(name: string): Tallies {
    const tallies: Tallies = {
      class: new Map(),
      label: new Map(),
      alias: new Map(),
      apart: new Map(),
      fixed: new Map(),
    };
    const sql = `SELECT topic, value, amount FROM name_tallies ${NAME} ORDER BY topic, value`;
    for (const { topic, value, amount } of this.db.all<{ topic: Topic; value: string; amount: number }>(
      sql,
      this.graphId,
      name,
    ))
      tallies[topic].set(value, amount);
    return tallies;
  }

  setInFile(name: string, sha256: string, isThere: boolean): void {
    const sql = isThere
      ? "INSERT OR IGNORE INTO name_files VALUES (?, ?, ?)"
      : `DELETE FROM name_files ${NAME} AND sha256 = ?`;
    this.db.run(sql, this.graphId, name, sha256);
  }

  files(name: string): string[] {
    return this.db.values(`SELECT sha256 FROM name_files ${NAME}`, this.graphId, name);
  }

  get(name: string): NameRow | undefined {
    return this.db.get(`${SELECT} ${NAME}`, this.graphId, name);
  }

  /** In the order of their names. */
  having(column: "form" | "parent" | "head", value: string): NameRow[] {
    return this.db.all(
      `${SELECT} INDEXED BY names_by_${column} WHERE graph_id = ? AND ${column} = ? ORDER BY name`,
      this.graphId,
      value,
    );
  }

  save({ name, form, parent, reason, head, node }: NameRow): void {
    this.db.run(
      "INSERT OR REPLACE INTO names VALUES (?, ?, ?, ?, ?, ?, ?)",
      this.graphId,
      name,
      form,
      parent,
      reason,
      head,
      node,
    );
  }

  delete(name: string): void {
    this.db.run(`DELETE FROM names ${NAME}`, this.graphId, name);
  }

  /** Each with the reason why the name may be known by it. */
  shortForms(name: string): Map<string, string> {
    const rows = this.db.all<{ form: string; reason: string }>(
      `SELECT form, reason FROM short_forms INDEXED BY short_forms_by_name ${NAME}`,
      this.graphId,
      name,
    );
    return new Map(rows.map(({ form, reason }) => [form, reason]));
  }

  /** With no reason, the name loses that short form. */
  setShortForm(name: string, form: string, reason: string | undefined): void {
    if (reason)
      this.db.run("INSERT OR REPLACE INTO short_forms VALUES (?, ?, ?, ?)", this.graphId, form, name, reason);
    else this.db.run(`DELETE FROM short_forms ${NAME} AND form = ?`, this.graphId, name, form);
  }

  /** The names that may be known by this form, in order. */
  longerThan(form: string): { name: string; reason: string }[] {
    return this.db.all(
      "SELECT name, reason FROM short_forms WHERE graph_id = ? AND form = ? ORDER BY name",
      this.graphId,
      form,
    );
  }

  linkTarget(form: string): string | undefined {
    return this.db.value("SELECT iri FROM link_targets WHERE graph_id = ? AND form = ?", this.graphId, form);
  }

  /** Gives the forms whose target changed. */
  setLinkTargets(targets: Map<string, string>): string[] {
    const rows = this.db.all<{ form: string; iri: string }>(
      "SELECT form, iri FROM link_targets WHERE graph_id = ?",
      this.graphId,
    );
    const before = new Map(rows.map(({ form, iri }) => [form, iri]));
    const changed = [...new Set([...before.keys(), ...targets.keys()])].filter(
      (form) => before.get(form) !== targets.get(form),
    );
    for (const form of changed) {
      this.db.run("DELETE FROM link_targets WHERE graph_id = ? AND form = ?", this.graphId, form);
      if (targets.has(form))
        this.db.run("INSERT INTO link_targets VALUES (?, ?, ?)", this.graphId, form, targets.get(form));
    }
    return changed;
  }
}
