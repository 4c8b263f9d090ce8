import { fileOwner, fragmentsOf, objectOwner, partOfTriples } from "../../ledger/graph/derived.js";
import { fragmentParts, renamesOf } from "../../ledger/graph/renames.js";
import { findGraph, type Graph } from "../../ledger/graph/graphs.js";
import type { Ledger } from "../../ledger/ledger.js";
import type { Profile } from "../../ledger/tables/sources.js";
import { nquad, splitStatement } from "../../rdf/statement.js";
import type { Run } from "../../workspace/api.js";
import type { Manifest } from "../../workspace/manifest.js";
import type { Workspace } from "../../workspace/workspace.js";

/** Gives a manifest the methods of a Run. They read the ledger when they are called. */
export function withTriples(
  manifest: Manifest,
  workspace: Workspace,
  { profile, runId }: { profile: Profile; runId: number },
): Run {
  const nquads = () => quadsOfRun(workspace.ledger, profile, runId);
  const dataset = async () => {
    const [{ default: factory }, { parseNquads }] = await Promise.all([
      import("@rdfjs/dataset"),
      import("../../rdf/canonical.js"),
    ]);
    const quads = factory.dataset();
    for (const batch of nquads()) for (const quad of parseNquads(batch)) quads.add(quad);
    return quads;
  };
  return Object.defineProperties(manifest, { nquads: { value: nquads }, dataset: { value: dataset } }) as Run;
}

/** A quad that two of the files assert comes twice. */
function* quadsOfRun(
  { db, objects, members, resolution }: Ledger,
  profile: Profile,
  runId: number,
): Generator<string[]> {
  const graph = findGraph(db, profile.graph);
  if (!graph) return;
  const line = (statement: string) => {
    const { triple, graph: named } = splitStatement(statement);
    return nquad(triple, named ?? graph.iri);
  };
  const files = new Set<string>();
  function* ofFile(graph: Graph, sha256: string): Generator<string[]> {
    if (files.size === files.add(sha256).size) return;
    yield [...fileOwner(db, graph, sha256).triples()].map(line);
    const renames = renamesOf(db, graph, sha256);
    for (const id of fragmentsOf(db, graph, sha256)) {
      for (const kind of ["nodes", "shared"] as const)
        for (const batch of fragmentParts(db, id, kind, renames)) yield batch.map(line);
    }
    yield resolution.entitiesOfFile(graph.id, sha256).map(line);
  }
  for (const { id, sha256, iri } of objects.ofRun(profile.id, runId)) {
    const inside = members.ofObject(id);
    yield [...objectOwner(db, graph, sha256, iri).triples(), ...partOfTriples(inside)].map(line);
    for (const file of [{ sha256 }, ...inside]) yield* ofFile(graph, file.sha256);
  }
}
