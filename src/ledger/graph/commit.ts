import { provenanceGraph } from "../../rdf/iri.js";
import type { Triple } from "../../rdf/statement.js";
// Named in full, since the linter takes "../search/" for src/search/.
import { updateIndex } from "../../ledger/search/chunk-index.js";
import type { Database } from "../database.js";
import {
  fileOwner,
  fileProvenance,
  fragmentProvenance,
  fragmentsOf,
  someObjectHasFile,
  nodesOwner,
  objectOwner,
  partOfTriples,
} from "./derived.js";
import { ChangedFiles, showsDifferently } from "./changed-files.js";
import { listObject, unlistObject } from "./duplicates.js";
import type { Stamp } from "./graph-view.js";
import { GraphWriter } from "./graph-writer.js";
import { allGraphs, type Graph } from "./graphs.js";
import { Journal } from "../history/journal.js";
import type { Member } from "../tables/members.js";
import type { Link, NewObject, StoredObject } from "../tables/objects.js";
import { sameOrigin } from "../tables/origins.js";
import { hasPart, recentParts } from "../tables/parts.js";
import { originState } from "../tables/phases.js";
import { fragmentParts, type Renames, renamesOf } from "./renames.js";
import type { StoredRule } from "../tables/rules.js";
import type { Stall } from "../tables/stalls.js";
import type { Tables } from "../tables/tables.js";

/** The edits of one transaction: the only way in which the graph changes. */
export class Commit {
  readonly stamp: Stamp;
  readonly #writer: GraphWriter;
  readonly #graphOfProfile = new Map<number, Graph>();
  readonly #madeByRun = new Map<number, number>();
  /** The file of each result that gained or lost a fragment. */
  readonly #moved = new Map<number, string>();
  /** Keys whose order of versions may have changed. */
  readonly #keys = new Map<string, Pick<NewObject, "sourceId" | "key">>();
  /** Fragments that lost a reference but stayed. The step id that they bear may no longer be in use. */
  readonly #thinned = new Map<string, { graph: Graph; sha256: string; resultId: number }>();
  readonly #files: ChangedFiles;
  readonly #journal: Journal;
  #resolves?: boolean;

  constructor(
    private readonly db: Database,
    private readonly tables: Tables,
    /** Only a commit that adds no file and no result may be outside a run. */
    private readonly runId: number | undefined,
  ) {
    const run = db.value<string>("SELECT uuid FROM runs WHERE id = ?", runId ?? null) ?? null;
    this.stamp = { run, timeMs: Date.now() };
    this.#writer = new GraphWriter(db, this.stamp);
    this.#files = new ChangedFiles(tables);
    this.#journal = new Journal(db, tables.history.keptMs() !== undefined);
  }

  get quads(): { added: number; removed: number } {
    return this.#writer.quads;
  }

  /** Adds the object, or replaces the source's object of the same IRI. Without `links`, it keeps those it had, and its members. */
  put(given: NewObject, links?: Link[], members: Member[] = []): { id: number; newFile: boolean } {
    const { objects, origins } = this.tables;
    const old = objects.byIri(given);
    const object = { ...given, sequence: given.sequence ?? this.#nextSequence(given) };
    for (const each of [old ?? object, object]) this.#touchKey(each);
    const graph = this.#graphOf(object);
    const graphs = [...new Set([graph, this.#graphOf(old ?? object)])];
    const oldMembers = old ? this.tables.members.ofObject(old.id) : [];
    const newMembers = links ? members : oldMembers;
    const anyMembers = [...oldMembers, ...newMembers];
    const id = this.#watchingObject(graphs, object, anyMembers, () => {
      const id = objects.save(old?.id, object, this.runId);
      if (links && anyMembers.length > 0) this.tables.members.replace({ id, iri: object.iri }, members);
      if (old) unlistObject(this.db, id);
      listObject(this.db, { id, iri: object.iri }, hashesOf([object, ...newMembers]));
      return id;
    });

    // Add the File first and remove it last, since a fragment is never in a graph without its File.
    const newFile = object.linkedTo === null && this.#addFile(graph, object.sha256);
    for (const { sha256 } of newMembers) this.#addFile(graph, sha256);
    this.#writer.count(graph, [partOfTriples(newMembers)], 1);
    const oldLinks = old ? objects.links(id) : [];
    const newLinks = links ?? oldLinks;
    // Add the new fragments before removing the old, so that a quad that is in both never leaves.
    for (const link of newLinks)
      if (link.published) this.#addReference(graph, link.member ?? object.sha256, link);
    if (old) this.#release(old, oldLinks, oldMembers);
    if (old) this.#noteDepartures(old, oldMembers, graph, newMembers);
    if (links) this.#relink(id, oldLinks, links);
    if (links || !old || showsDifferently(old, object)) this.#files.add(object, anyMembers);

    const [was, is] = [old ? originState(old) : "present", originState(object)];
    // A record of "deleting" already means consumed, once the object is gone.
    const sameState = was === is || (was === "deleting" && is === "consumed");
    if (!sameState || (old && is !== "present" && !sameOrigin(old, object))) origins.queueOf(object, is);
    return { id, newFile };
  }

  /**
   * Removes the object. Its archive is told if it has a record of the object. With `forgotten` it is always told,
   * since a backup of the ledger may still have the object.
   */
  drop(object: StoredObject, { forgotten = false } = {}): void {
    const { objects, origins } = this.tables;
    this.#touchKey(object);
    const links = objects.links(object.id);
    const members = this.tables.members.ofObject(object.id);
    this.#watchingObject([this.#graphOf(object)], object, members, () => {
      objects.delete(object.id);
      unlistObject(this.db, object.id);
      if (members.length > 0) this.tables.members.replace(object, []);
    });
    this.#release(object, links, members);
    this.#journal.departed(this.#graphOf(object), object, [object, ...members], forgotten);
    this.#relink(object.id, links, []);
    this.#files.add(object, members);
    if (forgotten || originState(object) !== "present") origins.queueOf(object, "dropped");
  }

  /** Points to another copy of a file in the same archive. */
  replaceCopy(archive: string, sha256: string, key: string): void {
    const { archives, members, objects, origins } = this.tables;
    const hashes = hashesOf([
      { sha256 },
      ...objects.ofFile(sha256).flatMap(({ id }) => members.ofObject(id)),
    ]);
    const owners = allGraphs(this.db).flatMap((graph) =>
      hashes.map((each) => fileOwner(this.db, graph, each)),
    );
    this.#writer.watching(owners, () => archives.setCopy(archive, sha256, key));
    for (const object of objects.ofFile(sha256)) {
      this.#files.addWithMembers(object);
      const state = originState(object);
      if (object.archive === archive && state !== "present") origins.queueOf(object, state);
    }
  }

  /** Takes an object's facts out of the graph. If it has no copy to compute them from again, its results are kept. */
  withdraw(object: StoredObject): void {
    const kept = object.archive === null ? this.tables.objects.links(object.id) : [];
    const links = kept.map((link) => ({ ...link, published: false }));
    this.put({ ...object, withdrawn: true }, links);
  }

  /** Keeps results for an object without publishing them, until it is next put with links. */
  retain(object: StoredObject, links: Link[]): void {
    for (const { resultId, stepId, member = null } of links) {
      this.db.run("INSERT OR IGNORE INTO links VALUES (?, ?, ?, 0, ?)", object.id, resultId, stepId, member);
      this.tables.results.relinked(resultId);
    }
  }

  /** Notes that the key's new version cannot be committed. With no stall, takes that note away. */
  setStall(sourceId: number, key: string, stall?: Stall): void {
    const { objects, stalls } = this.tables;
    if (stalls.get(sourceId, key)?.version !== stall?.version)
      for (const version of objects.versions(sourceId, key)) this.#files.addWithMembers(version);
    if (stall) stalls.set(sourceId, stall);
    else stalls.clear(sourceId, key);
  }

  /** Has all of a file's fragments in the graph point to these IRIs from now on. */
  rename(graph: Graph, sha256: string, renames: Renames | undefined): void {
    const { db } = this;
    const before = renamesOf(db, graph, sha256);
    if (JSON.stringify(before) === JSON.stringify(renames)) return;
    this.#writer.watching([nodesOwner(db, graph, sha256)], () =>
      this.tables.resolution.setRenames(graph.id, sha256, renames),
    );
    for (const id of fragmentsOf(db, graph, sha256)) {
      this.#countShared(graph, sha256, id, renames, 1);
      this.#countShared(graph, sha256, id, before, -1);
    }
  }

  /** Replaces the fragment of the resolved entity whose fullest name is `head`. With no triples, the entity leaves. */
  setEntity(graph: Graph, head: string, triples: Triple[]): void {
    const before = this.tables.resolution.swapEntity(graph.id, head, triples);
    if (before.join() === triples.join()) return;
    this.#countDerived(graph, triples, 1);
    this.#countDerived(graph, before, -1);
  }

  /** Makes these triples a rule's whole output, and gives the size of the difference. */
  derive(
    { id, graph }: StoredRule,
    triples: readonly Triple[],
    violations?: number,
  ): { added: number; removed: number } {
    if (graph === null) return { added: 0, removed: 0 };
    const { added, removed } = this.tables.rules.replaceOutput(id, triples, violations ?? null);
    this.#countDerived(this.#writer.graph(graph), removed, -1);
    this.#countDerived(this.#writer.graph(graph), added, 1);
    return { added: added.length, removed: removed.length };
  }

  /** Points each edited key's versions to the newest. After it, `quads` is the whole change. */
  settle(): void {
    for (const { sourceId, key } of this.#keys.values()) this.#pointToNewest(sourceId, key);
    this.#keys.clear();
  }

  finish(): void {
    this.settle();
    for (const { graph, sha256, resultId } of this.#thinned.values())
      this.#followStepId(graph, sha256, resultId);
    for (const [runId, change] of this.#madeByRun) {
      const { came, left, graph, provenance } = this.tables.runs.countMade(runId, change);
      if (came || left)
        this.#writer.count(this.#writer.graph(provenanceGraph(graph)), [provenance], came ? 1 : -1);
    }
    this.#writer.finish(this.#files.all());
    this.#journal.finish();
    this.tables.history.notePoint(this.stamp.run);
    updateIndex(this.db, this.#moved);
    for (const resultId of this.#moved.keys()) recentParts(this.db).drop(resultId);
  }

  /** The sequence is a time, so that versions of one key that two ledgers saw still sort in order. */
  #nextSequence({ sourceId, key }: NewObject): number {
    return Math.max(Date.now(), (this.tables.objects.versions(sourceId, key)[0]?.sequence ?? 0) + 1);
  }

  #touchKey({ sourceId, key }: NewObject): void {
    this.#keys.set(`${sourceId} ${key}`, { sourceId, key });
  }

  #pointToNewest(sourceId: number, key: string): void {
    const { objects, unsettled } = this.tables;
    const versions = objects.versions(sourceId, key);
    if (
      versions.some(
        (each, index) => index > 0 || each.withdrawn || each.phase === "stand_in" || each.surfaced,
      )
    )
      unsettled.add(sourceId, key);
    for (const version of versions) {
      const replacedBy = version === versions[0] ? null : versions[0]!.iri;
      if (version.replacedBy === replacedBy) continue;
      const owner = objectOwner(this.db, this.#graphOf(version), version.sha256, version.iri);
      this.#writer.watching([owner], () => objects.setReplacedBy(version.id, replacedBy));
      if (version.replacedBy === null || replacedBy === null) this.#files.addWithMembers(version);
    }
  }

  /** A step that is renamed keeps its results, and their provenance takes its new id. */
  #followStepId(graph: Graph, sha256: string, resultId: number): void {
    const fragment = [graph.id, sha256, resultId];
    const stepId = this.db.value<string>(`SELECT step_id FROM fragments ${FRAGMENT}`, fragment);
    if (stepId === undefined) return;
    const stepIds = `SELECT step_id FROM links CROSS JOIN objects o ON o.id = object_id CROSS JOIN profiles p ON p.id = o.profile_id
      WHERE result_id = ? AND published AND p.graph = ?`;
    if (this.db.value(`${stepIds} AND step_id = ?`, resultId, graph.iri, stepId)) return;
    this.#writer.provenance(graph, fragmentProvenance(this.db, graph, sha256, resultId), -1);
    this.db.run(`UPDATE fragments SET step_id = (${stepIds}) ${FRAGMENT}`, resultId, graph.iri, fragment);
    this.#writer.provenance(graph, fragmentProvenance(this.db, graph, sha256, resultId), 1);
  }

  #graphOf({ profileId }: NewObject): Graph {
    let graph = this.#graphOfProfile.get(profileId);
    if (!graph) {
      graph = this.#writer.graph(this.tables.sources.profile(profileId).graph);
      this.#graphOfProfile.set(profileId, graph);
    }
    return graph;
  }

  #watchingObject<T>(graphs: Graph[], { sha256, iri }: NewObject, members: Member[], change: () => T): T {
    const hashes = hashesOf([{ sha256 }, ...members]);
    const owners = graphs.flatMap((graph) => [
      ...hashes.map((each) => fileOwner(this.db, graph, each)),
      objectOwner(this.db, graph, sha256, iri),
    ]);
    return this.#writer.watching(owners, change);
  }

  /** For a change that adds or removes a fragment of this result. */
  #watchingNodes(graph: Graph, sha256: string, resultId: number, change: () => unknown): void {
    const owners = hasPart(this.db, resultId, "nodes") ? [nodesOwner(this.db, graph, sha256)] : [];
    this.#writer.watching(owners, change);
  }

  #addFile(graph: Graph, sha256: string): boolean {
    if (this.tables.hasFile(graph.iri, sha256)) return false;
    this.db.run("INSERT INTO files VALUES (?, ?, ?)", graph.id, sha256, this.runId);
    this.#made(this.runId!, 1);
    this.#writer.provenance(graph, fileProvenance(this.db, graph, sha256), 1);
    return true;
  }

  #addReference(graph: Graph, sha256: string, { resultId, stepId }: Link): void {
    const fragment = [graph.id, sha256, resultId];
    if (this.db.run(`UPDATE fragments SET holders = holders + 1 ${FRAGMENT}`, fragment).changes > 0) return;
    this.#watchingNodes(graph, sha256, resultId, () =>
      this.db.run("INSERT INTO fragments VALUES (?, ?, ?, ?, ?, 1)", fragment, stepId, this.runId),
    );
    this.#countFragment(graph, sha256, resultId, 1);
    this.#writer.provenance(graph, fragmentProvenance(this.db, graph, sha256, resultId), 1);
    this.#made(this.runId!, 1);
  }

  /**
   * Drops an object's references to its fragments, and removes its File and its members' unless an object in the graph
   * still has them.
   */
  #release(object: StoredObject, links: Link[], members: Member[]): void {
    const graph = this.#graphOf(object);
    for (const { resultId, published, member: sha256 = object.sha256 } of links) {
      const fragment = [graph.id, sha256, resultId];
      const less = `UPDATE fragments SET holders = holders - 1 ${FRAGMENT} AND holders > 1`;
      if (!published) continue;
      if (this.db.run(less, fragment).changes > 0) {
        this.#thinned.set(fragment.join(), { graph, sha256, resultId });
        continue;
      }
      this.#writer.provenance(graph, fragmentProvenance(this.db, graph, sha256, resultId), -1);
      this.#watchingNodes(graph, sha256, resultId, () =>
        this.#made(
          this.db.value<number>(`DELETE FROM fragments ${FRAGMENT} RETURNING run_id`, fragment)!,
          -1,
        ),
      );
      this.#countFragment(graph, sha256, resultId, -1);
    }
    this.#writer.count(graph, [partOfTriples(members)], -1);
    for (const sha256 of hashesOf(object.linkedTo === null ? [object, ...members] : members))
      if (!someObjectHasFile(this.db, graph, sha256)) this.#removeFile(graph, sha256);
  }

  #removeFile(graph: Graph, sha256: string): void {
    this.#writer.provenance(graph, fileProvenance(this.db, graph, sha256), -1);
    const remove = "DELETE FROM files WHERE graph_id = ? AND sha256 = ? RETURNING run_id";
    this.#made(this.db.value<number>(remove, graph.id, sha256)!, -1);
  }

  #countFragment(graph: Graph, sha256: string, resultId: number, sign: 1 | -1): void {
    const resolves = (this.#resolves ??= this.tables.resolution.isInUse());
    const renames = resolves ? renamesOf(this.db, graph, sha256) : undefined;
    this.#countShared(graph, sha256, resultId, renames, sign);
    this.#moved.set(resultId, sha256);
    if (resolves) this.tables.resolution.fragmentMoved(graph.id, sha256, resultId);
  }

  #countShared(
    graph: Graph,
    sha256: string,
    resultId: number,
    renames: Renames | undefined,
    sign: 1 | -1,
  ): void {
    const statements = () => fragmentParts(this.db, resultId, "shared", renames);
    this.#writer.count(graph, statements(), sign);
    this.#journal.fragment(graph, sha256, resultId, sign, renames && statements());
  }

  #countDerived(graph: Graph, triples: Triple[], sign: 1 | -1): void {
    this.#writer.count(graph, [triples], sign);
    this.#journal.derived(graph, triples, sign);
  }

  /** An object that stays may have moved to another graph, or have other members now. */
  #noteDepartures(old: StoredObject, oldMembers: Member[], graph: Graph, members: Member[]): void {
    const oldGraph = this.#graphOf(old);
    const staying = new Set(hashesOf(members));
    const left =
      oldGraph.id === graph.id
        ? oldMembers.filter(({ sha256 }) => !staying.has(sha256))
        : [old, ...oldMembers];
    this.#journal.departed(oldGraph, old, left);
  }

  #relink(objectId: number, oldLinks: Link[], links: Link[]): void {
    if (oldLinks.length > 0) this.db.run("DELETE FROM links WHERE object_id = ?", objectId);
    for (const { resultId, stepId, published, member = null } of links) {
      this.db.run(
        "INSERT INTO links VALUES (?, ?, ?, ?, ?)",
        objectId,
        resultId,
        stepId,
        Number(published),
        member,
      );
    }
    for (const { resultId } of [...oldLinks, ...links]) this.tables.results.relinked(resultId);
  }

  #made(runId: number, change: number): void {
    this.#madeByRun.set(runId, (this.#madeByRun.get(runId) ?? 0) + change);
  }
}

const hashesOf = (files: { sha256: string }[]) => [...new Set(files.map(({ sha256 }) => sha256))];

const FRAGMENT = "WHERE graph_id = ? AND sha256 = ? AND result_id = ?";
