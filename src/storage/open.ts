// The way in to storage: from a location or a root IRI to its connector, or to an archive.
import type { S3Config } from "../config/schema.js";
import { Refusal } from "../errors.js";
import { folderArchives, folderConnector } from "./folder/open.js";
import { displayPath } from "./location.js";
import { s3Archives, s3Connector } from "./s3/open.js";
import type { ArchiveKind, ArchiveStorage, Connector, Reader, Remover, RemoverOptions } from "./storage.js";

export { displayPath };

/** By URL scheme. The configuration admits no others (config/source-rules.ts). */
const CONNECTORS: Record<string, Connector> = { file: folderConnector, s3: s3Connector };
const ARCHIVES: Record<string, ArchiveKind> = { file: folderArchives, s3: s3Archives };

const schemeOf = (locationOrRoot: string) => /^([a-z][a-z\d+.-]*):\/\//.exec(locationOrRoot)?.[1] ?? "file";

export const connectorOf = (locationOrRoot: string): Connector => CONNECTORS[schemeOf(locationOrRoot)]!;

export const rootOf = (location: string): string => connectorOf(location).rootOf(location);

export const openInput: Connector["open"] = (location, options, signal) =>
  connectorOf(location).open(location, options, signal);

export function openArchive(
  location: string,
  { s3 }: { s3?: S3Config },
  signal: AbortSignal,
): Promise<ArchiveStorage> {
  return ARCHIVES[schemeOf(location)]!.open(location, s3, signal);
}

export const storageAt: ArchiveKind["at"] = (root, s3) => ARCHIVES[schemeOf(root)]!.at(root, s3);

export async function openRemover(
  input: Reader,
  options: RemoverOptions,
  signal: AbortSignal,
): Promise<Remover> {
  const remover = await input.openRemover?.(options, signal);
  if (!remover)
    throw new Refusal("unguarded_delete", `${displayPath(input.root, "")}: cannot delete safely from there.`);
  if (!options.dryRun) return remover;
  return { ...remover, remove: () => Promise.reject(new TypeError("A dry run deletes nothing")) };
}
