// What a data file describes, as a table: a row for each subject, and a column for each property. The ledger has no
// index of a file's subjects, so each page reads the file's triples twice: to choose the rows, and to fill them.
import type { Database } from "../ledger/database.js";
import { assertedBy } from "../ledger/graph/assertions.js";
import { nameKey } from "../lookup/spelling.js";
import { fileIri } from "../rdf/iri.js";
import { splitTriple, unescapeString } from "../rdf/statement.js";
import { doc, qm, rdf, schema } from "../rdf/vocabulary.js";
import { oneFile } from "../workspace/choose-file.js";
import type { Workspace } from "../workspace/workspace.js";
import { numberIn } from "./paging.js";

/** These bound the time and the memory of a page, whatever the file's size. */
const MAX_TRIPLES = 2_000_000;
const MAX_RESOURCES = 250_000;
const MAX_KINDS = 200;
const MAX_COLUMNS = 40;
const MAX_VALUES = 5;
const MAX_CHARS = 300;

const TYPE = rdf("type");
/** A step whose own nodes start with one of these reads text: it gives passages, mentions or statements. */
const OF_TEXT = new Set([doc("Chunk"), qm("Mention"), rdf("Statement"), schema("mentions")]);
/** A list's cells are no resources to a reader. */
const OF_LISTS = new Set([rdf("first"), rdf("rest")]);

export interface ResourceQuery {
  sha256: string;
  kind?: string;
  contains?: string;
  sort?: string;
  descending?: boolean;
  /** Without `after`, the page is the one that has this resource. */
  resource?: string;
  limit: number;
  after?: string;
}

/** As SPARQL's JSON results spell it. */
interface Term {
  type: "uri" | "literal";
  value: string;
  "xml:lang"?: string;
}

export interface ResourcePage {
  total: number;
  start: number;
  truncated: boolean;
  kinds: { iri: string; count: number }[];
  properties: string[];
  resources: { iri: string; cells: { values: Term[]; count: number }[] }[];
  next?: string;
}

interface Row {
  iri: string;
  kinds: string[];
  matches: boolean;
  sortKey?: string;
  /** How many of the file's triples must be read to have all of its own. */
  end: number;
}

export function resourcePage(workspace: Workspace, query: ResourceQuery): ResourcePage {
  const { db } = workspace.ledger;
  const { kind, limit, resource } = query;
  return db.read(() => {
    const sha256 = oneFile(workspace, query.sha256);
    const { rows, truncated } = survey(db, sha256, query);
    const chosen = rows.filter(({ kinds, matches }) => matches && (!kind || kinds.includes(kind)));
    if (query.sort) chosen.sort(bySortKey(query.descending ? -1 : 1));
    const place = resource ? chosen.findIndex(({ iri }) => iri === resource) : 0;
    const start = numberIn(query.after) ?? Math.floor(Math.max(place, 0) / limit) * limit;
    const page = chosen.slice(start, start + limit);
    return {
      total: chosen.length,
      start,
      truncated,
      kinds: countKinds(rows),
      ...fill(dataOf(db, sha256), page),
      next: start + limit < chosen.length ? String(start + limit) : undefined,
    };
  });
}

type Said = [subject: string, property: string, object: string];

/** What steps say of other things than the file and its text. The object is as N-Triples writes it. */
function* dataOf(db: Database, sha256: string, onCut?: () => void): Generator<Said> {
  const [file, nodes] = [fileIri(sha256), `${fileIri(sha256)}#`];
  const textSteps = new Set<string>();
  let count = 0;
  for (const { triple, step } of assertedBy(db, sha256)) {
    if (step === undefined || textSteps.has(step)) continue;
    const [s, p, object] = splitTriple(triple);
    const [subject, property] = [s.slice(1, -1), p.slice(1, -1)];
    const isOwn = subject.startsWith(nodes);
    if (isOwn && OF_TEXT.has(property === TYPE ? object.slice(1, -1) : property)) textSteps.add(step);
    else if (subject !== file && !OF_LISTS.has(property)) yield [subject, property, object];
    if (++count > MAX_TRIPLES) return void onCut?.();
  }
}

/** A piece of a string keeps the whole of it in memory, which here is a batch of triples. */
const copyOf = (text: string) => Buffer.from(text).toString();

function survey(db: Database, sha256: string, { contains = "", sort }: ResourceQuery) {
  const wanted = nameKey(contains);
  const rows = new Map<string, Row>();
  let [read, truncated] = [0, false];
  for (const [iri, property, object] of dataOf(db, sha256, () => (truncated = true))) {
    let row = rows.get(iri);
    truncated = !row && rows.size === MAX_RESOURCES;
    if (truncated) break;
    if (!row) {
      row = { iri: copyOf(iri), kinds: [], matches: !wanted || iri === contains, end: 0 };
      rows.set(row.iri, row);
    }
    row.end = ++read;
    if (property === TYPE && !row.kinds.includes(termOf(object).value))
      row.kinds.push(copyOf(termOf(object).value));
    if (property === sort) row.sortKey ??= copyOf(termOf(object).value.slice(0, MAX_CHARS));
    row.matches ||= nameKey(termOf(object).value).includes(wanted);
  }
  return { rows: [...rows.values()], truncated };
}

function termOf(object: string): Term {
  if (object.startsWith("<")) return { type: "uri", value: object.slice(1, -1) };
  const end = object.lastIndexOf('"');
  const language = object[end + 1] === "@" ? object.slice(end + 2) : undefined;
  return { type: "literal", value: unescapeString(object.slice(1, end)), "xml:lang": language };
}

/** Numbers come by their values, also if they are text, as a table's cells are. Rows with no value come last. */
function bySortKey(direction: 1 | -1): (a: Row, b: Row) => number {
  const collator = new Intl.Collator("en", { numeric: true });
  const isText = (key: string) => Number(key.trim() === "" || !Number.isFinite(Number(key)));
  return ({ sortKey: a }, { sortKey: b }) => {
    if (a === undefined || b === undefined) return Number(a === undefined) - Number(b === undefined);
    return isText(a) - isText(b) || direction * (isText(a) ? collator.compare(a, b) : Number(a) - Number(b));
  };
}

function countKinds(rows: Row[]): ResourcePage["kinds"] {
  const counts = new Map<string, number>();
  for (const { kinds } of rows) for (const kind of kinds) counts.set(kind, (counts.get(kind) ?? 0) + 1);
  return Array.from(counts, ([iri, count]) => ({ iri, count }))
    .sort((a, b) => b.count - a.count)
    .slice(0, MAX_KINDS);
}

/** The columns are the properties that these rows have, in the file's order. */
function fill(triples: Iterable<Said>, page: Row[]): Pick<ResourcePage, "properties" | "resources"> {
  const rows = new Map(page.map(({ iri }) => [iri, new Map<string, Set<string>>()]));
  const used = new Set<string>();
  let left = Math.max(0, ...page.map(({ end }) => end));
  for (const [iri, property, object] of triples) {
    if (left-- === 0) break;
    const row = rows.get(iri);
    if (!row) continue;
    used.add(property);
    row.set(property, (row.get(property) ?? new Set<string>()).add(object));
  }
  const properties = [...used].slice(0, MAX_COLUMNS);
  const clipped = (term: Term): Term =>
    term.type === "uri" || term.value.length <= MAX_CHARS
      ? term
      : { ...term, value: `${term.value.slice(0, MAX_CHARS).toWellFormed()}…` };
  const resources = Array.from(rows, ([iri, row]) => ({
    iri,
    cells: properties.map((property) => {
      const objects = [...(row.get(property) ?? [])];
      return { values: objects.slice(0, MAX_VALUES).map(termOf).map(clipped), count: objects.length };
    }),
  }));
  return { properties, resources };
}
