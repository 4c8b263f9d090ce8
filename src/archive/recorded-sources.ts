// The sources that have records in an archive, and which of them a given source is.
import { Refusal } from "../errors.js";
import type { Ledger } from "../ledger/ledger.js";
import type { StoredSource } from "../ledger/tables/sources.js";
import { pathOf } from "../rdf/path.js";
import { type Description, describeSource, type OriginRecord, type Records } from "./records.js";

export interface RecordedSource {
  id: string;
  /** As its last record has it. */
  description: Description;
  lastMs: number;
  /** The ledger that wrote that record. Not set for format 1. */
  ledgerId?: string;
  forgotten?: boolean;
  keys: string[];
}

const sameName = (a: Description, b: Description) => a.source === b.source;
const sameLocation = (a: Description, b: Description) => a.root === b.root && a.only === b.only;
const sameGraph = (a: Description, b: Description) => a.graph === b.graph;
const agreement = (a: Description, b: Description) =>
  [sameName, sameLocation, sameGraph].filter((same) => same(a, b)).length;

export const isExactly = (a: Description, b: Description): boolean => agreement(a, b) === 3;

export const sameLocationAndGraph = (a: Description, b: Description): boolean =>
  sameLocation(a, b) && sameGraph(a, b);

/** True of a source after a rename, a move or a change of graph. It can also be true of an unrelated source. */
export const resembles = (a: Description, b: Description): boolean =>
  sameName(a, b) || sameLocationAndGraph(a, b);

/** Newest first. `onFormat1` sees each record of format 1, since all of those have to be read. */
export async function recordedSources(
  records: Records,
  onFormat1?: (record: OriginRecord) => void,
): Promise<RecordedSource[]> {
  const { bySource, format1 } = await records.index();
  const sources = new Map<string, RecordedSource>();
  const note = (
    { sourceId: id, description, writtenMs: lastMs, ledgerId, forgotten }: OriginRecord,
    keys: string[],
  ) => sources.set(id, { id, description, lastMs, ledgerId, forgotten, keys });
  for (const keys of bySource.values()) note(await records.read(keys.at(-1)!), keys);
  for await (const record of records.readAll(format1)) {
    const keys = sources.get(record.sourceId)?.keys ?? [];
    keys.push(record.key);
    note(record, keys);
    onFormat1?.(record);
  }
  return [...sources.values()].sort((a, b) => b.lastMs - a.lastMs);
}

/** Leaves out the recorded sources that the ledger has or once had, and those that another source has taken over. */
export function unclaimed(ledger: Ledger, recorded: RecordedSource[]): RecordedSource[] {
  const own = ledger.sources.all().flatMap(({ uid, continues }) => [uid, ...continues]);
  const claimed = new Set([...own, ...ledger.sources.forgottenUids()]);
  return recorded.filter(({ id }) => !claimed.has(id));
}

const withoutContinued = (sources: RecordedSource[]) =>
  sources.filter(
    ({ id, lastMs }) =>
      !sources.some((other) => other.lastMs > lastMs && other.description.continues.includes(id)),
  );

/** The recorded sources that are rebuilds of this source under another id, made after the ledger's last record. */
export function successorsOf(
  ledger: Ledger,
  source: StoredSource,
  ids: string[],
  recorded: RecordedSource[],
): RecordedSource[] {
  const [own, knownUntilMs] = [describeSource(source), ledger.origins.lastRecordMs(source.id)];
  return recorded.filter(({ id, description, lastMs, forgotten }) => {
    const continuesIt = id !== source.uid && description.continues.some((other) => ids.includes(other));
    return continuesIt && lastMs > knownUntilMs && !forgotten && sameLocationAndGraph(own, description);
  });
}

/** If two sources' records overlap in time, they came from two data folders, and neither follows the other. */
const follows = (a: RecordedSource, b: RecordedSource) =>
  sameLocation(a.description, b.description) &&
  agreement(a.description, b.description) >= 2 &&
  a.keys[0]! > b.keys.at(-1)!;

/** Format 1 began a new description at each rename or change of graph. Returns the chain that leads to this one. */
function lineOf(first: RecordedSource, candidates: RecordedSource[]): RecordedSource[] {
  const line = new Set([first]);
  const continued = new Set(candidates.flatMap(({ description }) => description.continues));
  const format1 = candidates.filter(({ ledgerId, id }) => ledgerId === undefined && !continued.has(id));
  if (first.ledgerId !== undefined) return [first];
  for (const known of line)
    for (const other of format1) if (follows(known, other) || follows(other, known)) line.add(other);
  return [...line];
}

export const listOf = (sources: RecordedSource[]): string =>
  sources
    .map(({ id, description: { source, root, only, graph } }) => {
      return `${id} ("${source}", ${pathOf(root)}${only ?? ""}, graph ${graph})`;
    })
    .join("; ");

/**
 * The recorded sources whose objects a rebuild restores: the one whose id was given, or else those with the same
 * name, location and graph. If there are none and `loosely` is set, the only one that resembles the source.
 */
function sourcesToRestore(
  wanted: Description,
  candidates: RecordedSource[],
  { id, loosely }: { id?: string; loosely: boolean },
): RecordedSource[] {
  const withLines = (sources: RecordedSource[]) => [
    ...new Set(sources.flatMap((each) => lineOf(each, candidates))),
  ];
  if (id !== undefined) {
    const named = candidates.find((candidate) => candidate.id === id);
    if (named) return withLines([named]);
    const others = candidates.length > 0 ? `There are: ${listOf(candidates)}.` : "There is none.";
    throw new Refusal("unknown_source", `The archive has no source with the id "${id}" to take. ${others}`);
  }
  const exact = withoutContinued(candidates.filter(({ description }) => isExactly(wanted, description)));
  if (exact.length > 0 || !loosely) return withLines(exact);

  const alike = withoutContinued(candidates.filter(({ description }) => resembles(wanted, description)));
  const line = withLines(alike.slice(0, 1));
  if (alike.every((source) => line.includes(source))) return line;
  throw new Refusal(
    "ambiguous_source",
    `Several sources in the archive could be "${wanted.source}". Choose one with --source-id: ${listOf(alike)}.`,
  );
}

/**
 * Throws a Refusal if the choice is ambiguous. A source that already has records, in this archive or in one that it
 * had before, never takes over one that merely resembles it.
 */
export function chooseToRestore(
  ledger: Ledger,
  recorded: RecordedSource[],
  wanted: Description,
  { stored, archive, id }: { stored?: StoredSource; archive: string; id?: string },
): RecordedSource[] {
  const ownIds = stored ? [stored.uid, ...stored.continues] : [];
  const known =
    recorded.some((source) => ownIds.includes(source.id)) ||
    (stored !== undefined &&
      (ledger.origins.recordedIn(stored.id).some((root) => root !== archive) ||
        ledger.origins.positionsInUse(stored.id).some(({ format1Ms }) => format1Ms !== null)));
  const named = id !== undefined && ownIds.includes(id) ? undefined : id;
  return sourcesToRestore(wanted, unclaimed(ledger, recorded), { id: named, loosely: !known });
}

/** For a source of an upgraded ledger: the descriptions under which it wrote records of format 1. */
export async function format1SourcesOf(
  ledger: Ledger,
  source: StoredSource,
  own: Description,
  records: Records,
): Promise<RecordedSource[]> {
  const lastKnownMs = ledger.origins.position(source.id, records.archive).format1Ms;
  if (lastKnownMs === null) return [];
  const ids = new Set<string>();
  const recorded = await recordedSources(records, ({ sourceId, description, writtenMs, origins }) => {
    // Only one source can have deleted a given version of an object.
    const deletedByUs = origins.some(({ state, sha256, iri, version }) => {
      const object =
        state === "deleting" ? ledger.objects.byIri({ sourceId: source.id, sha256, iri }) : undefined;
      return object?.phase === "consumed" && object.version === version;
    });
    const lastWritten = writtenMs === lastKnownMs && agreement(own, description) > 0;
    if (deletedByUs || lastWritten || isExactly(own, description)) ids.add(sourceId);
  });
  return recorded.filter(({ id }) => ids.has(id));
}
