import { provenanceGraph } from "../rdf/iri.js";
import { originState, sameOrigin } from "./archives.js";
import { updateIndex } from "./chunk-index.js";
import type { Database } from "./database.js";
import {
  fileOwner,
  fileProvenance,
  fragmentProvenance,
  holdsFile,
  nodesOwner,
  objectOwner,
} from "./derived.js";
import { GraphWriter } from "./graph-writer.js";
import { allGraphs, type Graph } from "./graphs.js";
import type { Link, NewObject, StoredObject } from "./objects.js";
import { readParts } from "./results.js";
import type { Tables } from "./tables.js";

/** The edits of one transaction: the only way in which the graph changes. */
export class Commit {
  readonly #writer: GraphWriter;
  readonly #graphOfProfile = new Map<number, Graph>();
  readonly #madeByRun = new Map<number, number>();
  /** The file of each result that gained or lost a fragment. */
  readonly #moved = new Map<number, string>();

  constructor(
    private readonly db: Database,
    private readonly tables: Tables,
    /** Only a commit that adds no file and no result may be outside a run. */
    private readonly runId: number | undefined,
  ) {
    this.#writer = new GraphWriter(db);
  }

  get quads(): { added: number; removed: number } {
    return this.#writer.quads;
  }

  /** Adds the object, or replaces the source's object of the same IRI. Without `links`, it keeps those it had. */
  put(object: NewObject, links?: Link[]): { id: number; newFile: boolean } {
    const { objects, archives } = this.tables;
    const old = objects.byIri(object);
    const graph = this.#graphOf(object);
    const graphs = [...new Set([graph, this.#graphOf(old ?? object)])];
    const id = this.#watchingObject(graphs, object, () => objects.save(old?.id, object, this.runId));

    // Files first and last, since a fragment is never in a graph without its File.
    const newFile = object.linkedTo === null && this.#addFile(graph, object.sha256);
    const oldLinks = old ? objects.links(id) : [];
    const newLinks = links ?? oldLinks;
    // In before out, so that a quad which both have never leaves.
    for (const link of newLinks) if (link.published) this.#hold(graph, object.sha256, link);
    if (old) this.#release(old, oldLinks);
    if (links) this.#relink(id, oldLinks, links);

    const [was, is] = [old ? originState(old) : "present", originState(object)];
    // A record of "deleting" already means consumed, once the object is gone.
    const sameState = was === is || (was === "deleting" && is === "consumed");
    if (!sameState || (old && is !== "present" && !sameOrigin(old, object))) archives.queueOrigin(object, is);
    return { id, newFile };
  }

  drop(object: StoredObject): void {
    const { objects, archives } = this.tables;
    const links = objects.links(object.id);
    this.#watchingObject([this.#graphOf(object)], object, () => objects.delete(object.id));
    this.#release(object, links);
    this.#relink(object.id, links, []);
    if (originState(object) !== "present") archives.queueOrigin(object, "dropped");
  }

  /** Points to another copy of a file in the same archive. */
  replaceCopy(archive: string, sha256: string, key: string): void {
    const { archives, objects } = this.tables;
    const owners = allGraphs(this.db).map((graph) => fileOwner(this.db, graph, sha256));
    this.#writer.watching(owners, () => archives.setCopy(archive, sha256, key));
    for (const object of objects.ofFile(sha256)) {
      const state = originState(object);
      if (object.archive === archive && state !== "present") archives.queueOrigin(object, state);
    }
  }

  /** Keeps results for an object without publishing them, until it is next put with links. */
  retain(object: StoredObject, links: Link[]): void {
    for (const { resultId, stepId } of links) {
      this.db.run("INSERT OR IGNORE INTO links VALUES (?, ?, ?, 0)", object.id, resultId, stepId);
      this.tables.results.relinked(resultId);
    }
  }

  finish(): void {
    for (const [runId, change] of this.#madeByRun) {
      const { came, left, graph, provenance } = this.tables.runs.countMade(runId, change);
      if (came || left)
        this.#writer.count(this.#writer.graph(provenanceGraph(graph)), [provenance], came ? 1 : -1);
    }
    this.#writer.finish();
    updateIndex(this.db, this.#moved);
  }

  #graphOf({ profileId }: NewObject): Graph {
    let graph = this.#graphOfProfile.get(profileId);
    if (!graph) {
      graph = this.#writer.graph(this.tables.sources.profile(profileId).graph);
      this.#graphOfProfile.set(profileId, graph);
    }
    return graph;
  }

  #watchingObject<T>(graphs: Graph[], { sha256, iri }: NewObject, change: () => T): T {
    const owners = graphs.flatMap((graph) => [
      fileOwner(this.db, graph, sha256),
      objectOwner(this.db, graph, sha256, iri),
    ]);
    return this.#writer.watching(owners, change);
  }

  #addFile(graph: Graph, sha256: string): boolean {
    if (this.tables.hasFile(graph.iri, sha256)) return false;
    this.db.run("INSERT INTO files VALUES (?, ?, ?)", graph.id, sha256, this.runId);
    this.#made(this.runId!, 1);
    this.#writer.provenance(graph, fileProvenance(this.db, graph, sha256), 1);
    return true;
  }

  #hold(graph: Graph, sha256: string, { resultId, stepId }: Link): void {
    const fragment = [graph.id, sha256, resultId];
    if (this.db.run(`UPDATE fragments SET holders = holders + 1 ${FRAGMENT}`, fragment).changes > 0) return;
    this.#writer.watching([nodesOwner(this.db, graph, sha256)], () =>
      this.db.run("INSERT INTO fragments VALUES (?, ?, ?, ?, ?, 1)", fragment, stepId, this.runId),
    );
    this.#writer.count(graph, readParts(this.db, resultId, "shared"), 1);
    this.#moved.set(resultId, sha256);
    this.#writer.provenance(graph, fragmentProvenance(this.db, graph, sha256, resultId), 1);
    this.#made(this.runId!, 1);
  }

  /** Lets go of what an object held in its graph: its fragments, and its File if no other object holds it. */
  #release(object: StoredObject, links: Link[]): void {
    const [graph, sha256] = [this.#graphOf(object), object.sha256];
    for (const { resultId, published } of links) {
      const fragment = [graph.id, sha256, resultId];
      const less = `UPDATE fragments SET holders = holders - 1 ${FRAGMENT} AND holders > 1`;
      if (!published || this.db.run(less, fragment).changes > 0) continue;
      this.#writer.provenance(graph, fragmentProvenance(this.db, graph, sha256, resultId), -1);
      this.#writer.watching([nodesOwner(this.db, graph, sha256)], () =>
        this.#made(
          this.db.value<number>(`DELETE FROM fragments ${FRAGMENT} RETURNING run_id`, fragment)!,
          -1,
        ),
      );
      this.#writer.count(graph, readParts(this.db, resultId, "shared"), -1);
      this.#moved.set(resultId, sha256);
    }
    if (object.linkedTo !== null || holdsFile(this.db, graph, sha256)) return;
    this.#writer.provenance(graph, fileProvenance(this.db, graph, sha256), -1);
    const remove = "DELETE FROM files WHERE graph_id = ? AND sha256 = ? RETURNING run_id";
    this.#made(this.db.value<number>(remove, graph.id, sha256)!, -1);
  }

  #relink(objectId: number, oldLinks: Link[], links: Link[]): void {
    if (oldLinks.length > 0) this.db.run("DELETE FROM links WHERE object_id = ?", objectId);
    for (const { resultId, stepId, published } of links) {
      this.db.run("INSERT INTO links VALUES (?, ?, ?, ?)", objectId, resultId, stepId, Number(published));
    }
    for (const { resultId } of [...oldLinks, ...links]) this.tables.results.relinked(resultId);
  }

  #made(runId: number, change: number): void {
    this.#madeByRun.set(runId, (this.#madeByRun.get(runId) ?? 0) + change);
  }
}

const FRAGMENT = "WHERE graph_id = ? AND sha256 = ? AND result_id = ?";
