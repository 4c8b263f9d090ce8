// Which file a user means by a hash or a location.
import { resolveLocation } from "../config/source-rules.js";
import { Refusal } from "../errors.js";
import { rootOf } from "../storage/open.js";
import type { Workspace } from "./workspace.js";

export function hashesOf({ ledger: { objects } }: Workspace, file: string): string[] {
  const digits = /^(?:urn:sha256:)?([0-9a-f]{8,64})$/i.exec(file)?.[1]?.toLowerCase();
  const byHash = digits ? objects.hashesStarting(digits) : [];
  if (byHash.length > 1)
    throw new Refusal(
      "ambiguous_file",
      `Several files have a hash that starts with ${file}. Give more digits.`,
    );
  if (byHash.length === 1) return byHash;

  // Try it as a location as people write it, then as the graph does: a qm:location, or an object's IRI.
  const asPath = /^(?!s3:)[a-z]+:\/\//.test(file)
    ? []
    : objects.hashesAt(rootOf(resolveLocation(file, ".")).slice(0, -1));
  const [, location = file, start = ""] = /^(.*)#([0-9a-f]{16})$/s.exec(file) ?? [];
  const found =
    asPath.length > 0 ? asPath : objects.hashesAt(location).filter((sha256) => sha256.startsWith(start));
  if (found.length > 0) return found;
  throw new Refusal(
    "unknown_file",
    `No file has the hash or location "${file}". Give its SHA-256, or its whole path or s3:// address.`,
  );
}

export function oneFile(workspace: Workspace, file: string): string {
  const [sha256, ...others] = hashesOf(workspace, file);
  if (others.length === 0) return sha256!;
  throw new Refusal("ambiguous_file", `Several files have been at ${file}. Give the hash of one.`);
}
