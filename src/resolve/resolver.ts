// Works off one graph's queue. Each stage makes its rows a function of the stage before, and queues only what
// changed. So the outcome depends on the files' evidence and the settings, and not on the order in which they came.
import type { Commit } from "../ledger/graph/commit.js";
import type { Graph } from "../ledger/graph/graphs.js";
import type { Ledger } from "../ledger/ledger.js";
import { type NameRow, Names } from "../ledger/tables/names.js";
import type { Stage } from "../ledger/tables/resolution.js";
import { entityIri } from "../steps/entities/entity.js";
import type { Decisions } from "../steps/resolve/decisions.js";
import type { Evidence } from "../steps/resolve/evidence.js";
import { type Decided, entitiesOf, type Member } from "./entities.js";
import { formOf, shortFormsOf } from "./forms.js";
import { isLinked, namesAround, targetOf } from "./link.js";
import { kindOf, match } from "./match.js";

const NOTHING: Evidence = { names: [], apart: [], fixed: [] };
const parseEvidence = (json: string | null | undefined) => (json ? (JSON.parse(json) as Evidence) : NOTHING);

function decidedBy(decisions: Decisions): Decided {
  const others = new Map<string, string[]>();
  for (const verdict of ["same", "different"] as const) {
    for (const [a, b] of decisions[verdict]) {
      for (const [name, other] of [
        [a, b],
        [b, a],
      ] as const)
        others.set(`${verdict} ${name}`, [...(others.get(`${verdict} ${name}`) ?? []), other].sort());
    }
  }
  return (verdict, name) => others.get(`${verdict} ${name}`) ?? [];
}

/** It lasts for one commit. */
export class Resolver {
  readonly #names: Names;
  readonly #decided: Decided;

  constructor(
    private readonly ledger: Ledger,
    private readonly commit: Commit,
    private readonly graph: Graph,
  ) {
    this.#names = new Names(ledger.db, graph.id);
    this.#decided = decidedBy(JSON.parse(ledger.resolution.settings(graph.id)!.decisions) as Decisions);
  }

  /** Does the next piece of work. False if there is none. */
  next(): boolean {
    const { stage, item = "" } = this.ledger.resolution.dequeue(this.graph.id) ?? {};
    if (stage === "evidence") this.#countEvidence(item);
    else if (stage === "tallies") this.#updateForms(item);
    else if (stage === "form") this.#matchForm(item);
    else if (stage === "name") this.#makeEntities(item);
    else if (stage === "rename") this.#renameIn(item);
    return stage !== undefined;
  }

  #enqueue(stage: Stage, item: string | null | undefined): void {
    if (item) this.ledger.resolution.enqueue(this.graph.id, stage, item);
  }

  /** Takes what the file was known to say out of the tallies, and adds what it says now. */
  #countEvidence(sha256: string): void {
    const { resolution, results } = this.ledger;
    // Two pipelines may have read the file.
    const all = resolution
      .evidenceResults(this.graph.id, sha256)
      .map((id) => parseEvidence(results.value({ id })));
    const now = {
      names: all.flatMap((one) => one.names),
      apart: all.flatMap((one) => one.apart),
      fixed: all.flatMap((one) => one.fixed),
    };
    const json = now.names.length + now.fixed.length > 0 ? JSON.stringify(now) : null;
    const before = resolution.countedEvidence(this.graph.id, sha256);
    if (json === before) return;
    this.#tally(sha256, parseEvidence(before), -1);
    this.#tally(sha256, parseEvidence(json), 1);
    resolution.setCountedEvidence(this.graph.id, sha256, json);
    this.#enqueue("rename", sha256);
  }

  #tally(sha256: string, { names, apart, fixed }: Evidence, sign: 1 | -1): void {
    for (const { name, kind, label, weight, aliases } of names) {
      this.#names.add(name, "class", kind, sign * weight);
      this.#names.add(name, "label", label, sign);
      for (const alias of aliases) this.#names.add(name, "alias", alias, sign);
      this.#names.setInFile(name, sha256, sign > 0);
    }
    for (const [a, b] of apart) {
      this.#names.add(a, "apart", b, sign);
      this.#names.add(b, "apart", a, sign);
    }
    for (const name of fixed) this.#names.add(name, "fixed", "", sign);
    for (const name of [...names.map((one) => one.name), ...fixed]) this.#enqueue("tallies", name);
  }

  #updateForms(name: string): void {
    const tallies = this.#names.tallies(name);
    const kind = kindOf([{ tallies }]);
    const form = tallies.class.size > 0 && tallies.fixed.size === 0 ? formOf(name, kind) : null;
    const row = this.#names.get(name);
    if (!row && form === null) return;
    if (row?.form !== form) {
      this.#names.save({ name, head: null, node: null, ...row, form, parent: null, reason: null });
      this.#enqueue("form", row?.form);
      this.#enqueue("name", row?.parent);
    }

    const before = this.#names.shortForms(name);
    const now =
      form === null ? new Map<string, string>() : shortFormsOf(form, kind, [...tallies.alias.keys()]);
    for (const short of new Set([...before.keys(), ...now.keys()])) {
      if (before.get(short) !== now.get(short)) this.#names.setShortForm(name, short, now.get(short));
      // Its weight counts for those names too, so they are looked at even if the form is as it was.
      if (this.#names.having("form", short).length > 0) this.#enqueue("form", short);
      if (isLinked(this.#names, short))
        for (const other of namesAround(this.#names, short)) this.#enqueue("name", other);
    }
    this.#enqueue("form", form);
    this.#enqueue("name", name);
  }

  #matchForm(form: string): void {
    const rows = this.#names.having("form", form);
    if (rows.length === 0) return;
    const longer = this.#names.longerThan(form).map(({ name, reason }) => {
      return { ...this.#memberOf(this.#names.get(name)!), reason, shortForms: this.#names.shortForms(name) };
    });
    const links = match(
      rows.map((row) => this.#memberOf(row)),
      longer,
    );
    rows.forEach((row, index) => {
      const link = links[index]!;
      if (link.parent === row.parent && link.reason === row.reason) return;
      this.#names.save({ ...row, ...link });
      this.#enqueue("name", row.name);
      // The two may have been kept apart, and have claimed one resource.
      this.#enqueue("name", row.parent);
    });
  }

  #memberOf(row: NameRow): Member {
    return { ...row, form: row.form!, tallies: this.#names.tallies(row.name) };
  }

  /** Makes the entities of all the names that this one is connected with, or was in one entity with. */
  #makeEntities(first: string): void {
    const [rows, absent] = [[] as NameRow[], new Map<string, string | undefined>()];
    const reached = new Set([first]);
    for (const name of reached) {
      const row = this.#names.get(name);
      if (row) rows.push(row);
      if (!row?.form) absent.set(name, this.#names.linkTarget(formOf(name)));
      const neighbours = [
        ...this.#names.having("parent", name),
        ...(row?.head ? this.#names.having("head", row.head) : []),
      ];
      const decided = [...this.#decided("same", name), ...this.#decided("different", name)];
      for (const other of [...neighbours.map((one) => one.name), ...decided, row?.parent])
        if (other) reached.add(other);
      this.ledger.resolution.skip(this.graph.id, "name", name);
    }
    const members = rows
      .filter(({ form }) => form !== null)
      .map((row) => this.#memberOf(row))
      .map((member) => ({
        ...member,
        target: targetOf(this.#names, member),
        isLabel: this.#names.linkTarget(member.form) !== undefined,
      }));
    const entities = entitiesOf(members, absent, this.#decided);

    for (const { head, triples } of entities) this.commit.setEntity(this.graph, head, triples);
    const entityOf = new Map(
      entities.flatMap((entity) => entity.members.map((name) => [name, entity] as const)),
    );
    for (const row of rows) {
      const { head = null, node = null } = entityOf.get(row.name) ?? {};
      if (row.head === row.name && head !== row.name) this.commit.setEntity(this.graph, row.name, []);
      if (row.form === null) this.#names.delete(row.name);
      else if (row.head !== head || row.node !== node) this.#names.save({ ...row, head, node });
      if (row.node !== node)
        for (const sha256 of this.#names.files(row.name)) this.#enqueue("rename", sha256);
    }
  }

  #renameIn(sha256: string): void {
    const { names } = parseEvidence(this.ledger.resolution.countedEvidence(this.graph.id, sha256));
    const moved = names.flatMap(({ kind, name }) => {
      const [iri, node] = [entityIri(kind, name), this.#names.get(name)?.node];
      return node && node !== iri ? [[`<${iri}>`, `<${node}>`] as const] : [];
    });
    this.commit.rename(this.graph, sha256, moved.length > 0 ? Object.fromEntries(moved) : undefined);
  }
}
