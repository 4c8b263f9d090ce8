// A file, and the objects that hold it.
import { Refusal } from "../errors.js";
import type { Ledger } from "../ledger/ledger.js";
import type { Member } from "../ledger/tables/members.js";
import type { StoredObject } from "../ledger/tables/objects.js";
import { type ObjectState, stateOf } from "../ledger/tables/phases.js";
import { encodeKey, fileIri, locationOf } from "../rdf/iri.js";
import { nameOfKey, pathOf } from "../rdf/path.js";
import { knownSources } from "../workspace/choose-source.js";
import { failureToShow } from "../run/failure.js";
import type { Workspace } from "../workspace/workspace.js";

/** A million objects may have the same file, such as the empty one. */
const OBJECTS_SHOWN = 100;

export interface FileEntry {
  sha256: string;
  iri: string;
  name: string;
  size: number;
  media_type: string;
  objects: {
    source: string;
    key: string;
    path: string;
    state: ObjectState;
    modified_at: string;
    archive_path?: string;
    failed: boolean;
  }[];
}

/** An object that has a file. If it has it as a member, the key, size and media type here are the member's. */
export interface Holder extends Pick<StoredObject, "key" | "size" | "mediaType"> {
  object: StoredObject;
  member?: Member;
}

/** The first objects that have a file as their own, in IRI order, and then those that have it as a member. */
export function holdersOf({ objects, members }: Ledger, sha256: string, limit = OBJECTS_SHOWN): Holder[] {
  const own = objects.ofFile(sha256, limit).map((object) => ({ ...object, object }));
  const inside = members.ofFile(sha256, limit - own.length).map((member) => {
    const object = objects.byId(member.objectId)!;
    return { ...member, key: object.key + member.suffix, object, member };
  });
  return [...own, ...inside];
}

export function objectsWithFile({ ledger }: Workspace, sha256: string): [Holder, ...Holder[]] {
  const [first, ...others] = ledger.db.read(() => holdersOf(ledger, sha256));
  if (!first) throw new Refusal("unknown_file", `No file has the hash ${sha256}.`);
  return [first, ...others];
}

export const nameOf = ({ key }: { key: string }): string => nameOfKey(key);

export function fileEntry(
  workspace: Workspace,
  sha256: string,
  sources = knownSources(workspace),
): FileEntry {
  const withFile = objectsWithFile(workspace, sha256);
  const [first] = withFile;
  const objects = withFile.map(({ key, object, member }) => {
    const copy = object.archive && workspace.ledger.archives.copyKey(object.archive, object.sha256);
    const suffix = member?.suffix ?? "";
    return {
      source: sources.find(({ stored }) => stored?.id === object.sourceId)?.settings.name ?? "",
      key,
      path: pathOf(locationOf(object.iri)) + suffix,
      state: stateOf(object),
      modified_at: new Date(object.modifiedMs).toISOString(),
      archive_path: copy ? pathOf(object.archive + encodeKey(copy)) + suffix : undefined,
      failed: failureToShow(object) !== undefined,
    };
  });
  const { size, mediaType: media_type } = first;
  return { sha256, iri: fileIri(sha256), name: nameOf(first), size, media_type, objects };
}
