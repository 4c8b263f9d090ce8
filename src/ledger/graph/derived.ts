// Quads that are worked out from rows when they are needed: counting them would take a row for each.
// What they say is part of the ledger's format: a change here needs a migration that logs the difference.
import { hash } from "node:crypto";
import { encodeKey, fileIri, locationOf, runIri } from "../../rdf/iri.js";
import { nodePrefix } from "../../rdf/parts.js";
import { nameOfKey, pathOf } from "../../rdf/path.js";
import type { TriplePattern } from "../../rdf/pattern.js";
import { dateTimeTerm, integerTerm, stringTerm, type Triple } from "../../rdf/statement.js";
import { dcterms, doc, prov, qm, rdf } from "../../rdf/vocabulary.js";
import type { Database } from "../database.js";
import { firstIri, isListed, processorsOfListed } from "./duplicates.js";
import type { Graph } from "./graphs.js";
import type { Member } from "../tables/members.js";
import type { ObjectState } from "../tables/phases.js";
import { fragmentParts, renamesOf } from "./renames.js";

const TYPE = rdf("type");
const STATES = { present: qm("Present"), consumed: qm("Consumed"), gone: qm("Gone") };
// CROSS JOIN makes SQLite start from the file's objects, in IRI order.
const OF_FILE =
  "FROM objects o CROSS JOIN profiles p ON p.id = o.profile_id WHERE o.sha256 = ? AND p.graph = ?";
const OURS = `${OF_FILE} AND o.linked_to IS NULL`;
const AS_MEMBER = `FROM members m CROSS JOIN objects o ON o.id = m.object_id CROSS JOIN profiles p ON p.id = o.profile_id
  WHERE m.sha256 = ? AND p.graph = ?`;

const about = (subject: string) => (predicate: string, term: string) => `<${subject}> <${predicate}> ${term}`;

const saying = (type: string, ...predicates: string[]): TriplePattern[] => [
  { predicate: `<${TYPE}>`, object: `<${type}>` },
  ...predicates.map((predicate) => ({ predicate: `<${predicate}>` })),
];

/** Every triple that is derived here matches one of these. A reader that wants none of a kind skips its rows. */
export const DERIVED = {
  file: saying(
    doc("File"),
    ...["sha256", "file_size_bytes", "name", "mime_type", "modified_time", "path", "processedBy"].map(doc),
  ),
  object: saying(qm("Object"), ...["location", "key", "content", "state", "replacedBy"].map(qm)),
  provenance: saying(
    qm("Result"),
    ...["wasDerivedFrom", "wasGeneratedBy"].map(prov),
    ...["step", "stepId", "quadCount"].map(qm),
  ),
};

/** Something that asserts triples without counting them. Every one of its triples starts with `prefix`. */
export interface Owner {
  graph: Graph;
  prefix: string;
  triples(): Set<Triple>;
}

interface Holder {
  key: string;
  size: number;
  media_type: string;
  modified_ms: number;
  path(): string;
}

function firstObject(db: Database, graph: Graph, sha256: string): Holder | undefined {
  const first = db.get<Holder & { iri: string }>(
    `SELECT key, iri, size, media_type, modified_ms ${OURS} AND o.iri >= ? ORDER BY iri LIMIT 1`,
    sha256,
    graph.iri,
    firstIri(db, graph, sha256, "own"),
  );
  return first && { ...first, path: () => pathOf(copyLocation(db, graph, sha256) ?? locationOf(first.iri)) };
}

/** A member's time and path are those of the first object that it is in, or of that object's copy. */
function firstMember(db: Database, graph: Graph, sha256: string): Holder | undefined {
  const first = db.get<Holder & { iri: string; archive: string | null; copy: string | null }>(
    `SELECT suffix AS key, m.iri, m.size, m.media_type, modified_ms, o.archive,
       (SELECT key FROM copies WHERE sha256 = o.sha256 AND archive = o.archive) AS copy
     ${AS_MEMBER} AND m.iri >= ? ORDER BY m.iri, suffix LIMIT 1`,
    sha256,
    graph.iri,
    firstIri(db, graph, sha256, "member"),
  );
  if (!first) return undefined;
  const location = first.copy === null ? locationOf(first.iri) : first.archive + encodeKey(first.copy);
  return { ...first, path: () => pathOf(location) + first.key };
}

const FILE_TERMS: [string, (first: Holder, sha256: string, db: Database, graph: Graph) => string[]][] = [
  [TYPE, () => [`<${doc("File")}>`]],
  [doc("sha256"), (_, sha256) => [`"${sha256}"`]],
  [doc("file_size_bytes"), ({ size }) => [integerTerm(size)]],
  [doc("name"), ({ key }) => [stringTerm(nameOfKey(key))]],
  [doc("mime_type"), (first) => [stringTerm(first.media_type)]],
  [doc("modified_time"), (first) => [dateTimeTerm(first.modified_ms)]],
  [doc("path"), (first) => [stringTerm(first.path())]],
  [doc("processedBy"), (_, sha256, db, graph) => processors(db, graph, sha256).map((iri) => `<${iri}>`)],
];

/** Gives only the predicates that `wants` accepts, since some take further look-ups. */
export function fileOwner(
  db: Database,
  graph: Graph,
  sha256: string,
  wants: (predicate: string) => boolean = () => true,
): Owner {
  const say = about(fileIri(sha256));
  const triples = () => {
    const first = firstObject(db, graph, sha256) ?? firstMember(db, graph, sha256);
    const said = new Set<Triple>();
    if (!first) return said;
    for (const [predicate, termsOf] of FILE_TERMS) {
      if (!wants(predicate)) continue;
      for (const term of termsOf(first, sha256, db, graph)) said.add(say(predicate, term));
    }
    return said;
  };
  return { graph, prefix: `<${fileIri(sha256)}>`, triples };
}

/** These are counted, once for each object: one attachment may be part of a hundred thousand e-mails. */
export function partOfTriples(members: readonly Pick<Member, "sha256" | "container">[]): Triple[] {
  const triples = members.map(({ sha256, container }) =>
    about(fileIri(sha256))(dcterms("isPartOf"), `<${fileIri(container)}>`),
  );
  return [...new Set(triples)];
}

function copyLocation(db: Database, graph: Graph, sha256: string): string | undefined {
  const copies = db.all<{ archive: string; key: string }>(
    "SELECT archive, key FROM copies WHERE sha256 = ?",
    sha256,
  );
  if (copies.length === 0) return undefined;
  const archive = db.value(
    `SELECT o.archive ${OURS} AND o.archive IS NOT NULL AND o.iri >= ? ORDER BY iri LIMIT 1`,
    sha256,
    graph.iri,
    firstIri(db, graph, sha256, "archived"),
  );
  const copy = copies.find((candidate) => candidate.archive === archive);
  return copy && copy.archive + encodeKey(copy.key);
}

function processors(db: Database, graph: Graph, sha256: string): string[] {
  const [first, last] = db.values<string>(
    "SELECT min(processor) FROM profiles WHERE graph = :iri UNION SELECT max(processor) FROM profiles WHERE graph = :iri",
    { iri: graph.iri },
  );
  if (last === undefined) return [first!];
  if (isListed(db, sha256)) return processorsOfListed(db, graph, sha256);
  const sql = `SELECT p.processor ${OURS} UNION SELECT p.processor ${AS_MEMBER}`;
  return db.values(sql, sha256, graph.iri, sha256, graph.iri);
}

/** As its own file, or as a member. */
export function someObjectHasFile(db: Database, graph: Graph, sha256: string): boolean {
  return Boolean(firstObject(db, graph, sha256) ?? firstMember(db, graph, sha256));
}

/** Two sources can have the same object: one consumed it, and the other has since moved to that location. */
export function objectOwner(db: Database, graph: Graph, sha256: string, iri: string): Owner {
  const say = about(iri);
  const triples = () =>
    new Set(
      db
        .all<{ key: string; state: ObjectState; linked_to: string | null; replaced_by: string | null }>(
          `SELECT key, state, linked_to, replaced_by ${OF_FILE} AND o.iri = ?`,
          sha256,
          graph.iri,
          iri,
        )
        .flatMap((object) => [
          say(TYPE, `<${qm("Object")}>`),
          say(qm("location"), `<${locationOf(iri)}>`),
          say(qm("key"), stringTerm(object.key)),
          say(qm("content"), `<${object.linked_to ?? fileIri(sha256)}>`),
          say(qm("state"), `<${STATES[object.state]}>`),
          ...(object.replaced_by === null ? [] : [say(qm("replacedBy"), `<${object.replaced_by}>`)]),
        ]),
    );
  return { graph, prefix: `<${iri}>`, triples };
}

export function fragmentsOf(db: Database, graph: Graph, sha256: string): number[] {
  return db.values("SELECT result_id FROM fragments WHERE graph_id = ? AND sha256 = ?", graph.id, sha256);
}

/** What a file's steps say about the nodes that they made for it. */
export function nodesOwner(db: Database, graph: Graph, sha256: string): Owner {
  const triples = () => {
    const ids = fragmentsOf(db, graph, sha256);
    const renames = ids.length > 0 ? renamesOf(db, graph, sha256) : undefined;
    return new Set(ids.flatMap((id) => [...fragmentParts(db, id, "nodes", renames)].flat()));
  };
  return { graph, prefix: nodePrefix(sha256), triples };
}

/** The one owner that could assert this triple, going by its subject. */
export function ownerOf(db: Database, graph: Graph, triple: Triple): Owner | undefined {
  if (graph.role !== "source") return undefined;
  const [, sha256, predicate] = /^<urn:sha256:([0-9a-f]{64})(?:#|> <([^>]*)>)/.exec(triple) ?? [];
  if (sha256 && predicate === undefined) return nodesOwner(db, graph, sha256);
  if (sha256) return FILE_TERMS.some(([own]) => own === predicate) ? fileOwner(db, graph, sha256) : undefined;
  const [, iri, digits] = /^<([a-z][a-z\d+.-]*:\/\/[^>]*#([0-9a-f]{16}))>/.exec(triple) ?? [];
  const whole =
    iri &&
    db.value<string>("SELECT sha256 FROM objects WHERE sha256 > ? AND sha256 < ?", digits, `${digits}g`);
  return iri && whole ? objectOwner(db, graph, whole, iri) : undefined;
}

/** Which run made the File. These triples are for the provenance graph. */
export function fileProvenance(db: Database, graph: Graph, sha256: string): Triple[] {
  return db
    .values<string>(
      "SELECT uuid FROM files JOIN runs ON runs.id = run_id WHERE graph_id = ? AND sha256 = ?",
      graph.id,
      sha256,
    )
    .map((uuid) => about(fileIri(sha256))(prov("wasGeneratedBy"), `<${runIri(uuid)}>`));
}

export function fragmentProvenance(db: Database, graph: Graph, sha256: string, resultId: number): Triple[] {
  const { uuid, node, step_id, statements } = db.get<{
    uuid: string;
    node: string;
    step_id: string;
    statements: number;
  }>(
    `SELECT uuid, node, step_id, statements FROM fragments f JOIN runs ON runs.id = f.run_id JOIN results ON results.id = f.result_id
     WHERE graph_id = ? AND sha256 = ? AND result_id = ?`,
    graph.id,
    sha256,
    resultId,
  )!;
  const name = hash("sha256", `${uuid} ${resultId}`).slice(0, 16);
  const say = about(`${fileIri(sha256)}#result/${name}`);
  return [
    say(TYPE, `<${qm("Result")}>`),
    say(prov("wasDerivedFrom"), `<${fileIri(sha256)}>`),
    say(qm("step"), `<urn:uuid:${node}>`),
    say(qm("stepId"), stringTerm(step_id)),
    say(qm("quadCount"), integerTerm(statements)),
    say(prov("wasGeneratedBy"), `<${runIri(uuid)}>`),
  ];
}

/** All that the provenance graph says of one file of `graph`. */
export function provenanceOf(db: Database, graph: Graph, sha256: string): Triple[] {
  return [
    ...fileProvenance(db, graph, sha256),
    ...fragmentsOf(db, graph, sha256).flatMap((id) => fragmentProvenance(db, graph, sha256, id)),
  ];
}
