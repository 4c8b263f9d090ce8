import { isUtf8 } from "node:buffer";
import * as fs from "node:fs";
import { lstat } from "node:fs/promises";
import { promisify } from "node:util";
import { QuadmillError } from "../../errors.js";
import { inScope, worthEntering } from "../scope.js";
import type { Listed, Scope } from "../storage.js";
import { sortedEntries } from "./entries.js";
import { ifAbsent, isAbsent, reasonOf } from "./errors.js";
import { listedOf } from "./files.js";

export const FOLDER_NAMING = { hidesDotNames: true };

const PAGE_KEYS = 1000;

// Much cheaper for each call than the one in node:fs/promises.
const stat = promisify(fs.stat);

const unreadable = (key: string, why: string): Listed => ({
  key,
  version: "unreadable",
  size: 0,
  modifiedMs: 0,
  unreadable: why,
});

/**
 * What a listing says of a path. A link to a file stands for that file; anything else that is no regular file
 * is left out. A broken link is unreadable rather than gone, since it may point into an unmounted disk.
 */
export async function describe(path: string, key: string): Promise<Listed | undefined> {
  try {
    const stats = await stat(path, { bigint: true });
    return stats.isFile() ? listedOf(key, stats) : undefined;
  } catch (error) {
    const own = await lstat(path).catch(ifAbsent);
    if (own?.isSymbolicLink()) return unreadable(key, `the symbolic link is broken (${reasonOf(error)})`);
    if (!own) return undefined;
    if (isAbsent(error)) return describe(path, key);
    throw error;
  }
}

/** Bytes that are not UTF-8 show as U+FFFD and their hex digits, so that two such names stay two. */
function decode(raw: string): { key: string; valid: boolean } {
  if (!/[\x80-\xff]/.test(raw)) return { key: raw, valid: true };
  const bytes = Buffer.from(raw, "latin1");
  if (isUtf8(bytes)) return { key: bytes.toString(), valid: true };
  const name = (part: string) => {
    const own = Buffer.from(part, "latin1");
    if (isUtf8(own)) return own.toString();
    return part.replace(/[\x80-\xff]/g, (byte) => `\uFFFD${byte.charCodeAt(0).toString(16).toUpperCase()}`);
  };
  return { key: raw.split("/").map(name).join("/"), valid: false };
}

/** Lists `folder` (which ends in "/") in the byte order of its keys. Links to folders are not followed. */
export async function* walk(folder: string, scope: Scope, signal: AbortSignal): AsyncGenerator<Listed[]> {
  const wanted = inScope(scope, FOLDER_NAMING);
  const worthwhile = worthEntering(scope, FOLDER_NAMING);
  const base = Buffer.from(folder).toString("latin1");
  let firstMiss: string | undefined;
  let misses = 0;
  let page: Promise<Listed | undefined>[] = [];

  const miss = (key: string, error: unknown): undefined => {
    firstMiss ??= `${folder}${key}: ${reasonOf(error)}`;
    misses++;
  };
  const flush = async () => {
    const found = await Promise.all(page);
    page = [];
    signal.throwIfAborted();
    return found.filter((listed) => listed !== undefined);
  };

  async function* visit(below: string): AsyncGenerator<Listed[]> {
    try {
      for await (const names of sortedEntries(Buffer.from(base + below, "latin1"), signal)) {
        for (const name of names) {
          const { key, valid } = decode(below + name);
          if (name.endsWith("/")) {
            if (worthwhile(key)) yield* visit(below + name);
          } else if (wanted(key)) {
            page.push(
              valid
                ? describe(folder + key, key).catch((error: unknown) => miss(key, error))
                : Promise.resolve(unreadable(key, "its name is not UTF-8; rename it")),
            );
            if (page.length >= PAGE_KEYS) yield await flush();
          }
        }
      }
    } catch (error) {
      signal.throwIfAborted();
      // A subfolder that has just been removed has no files, so nothing was missed.
      if (below === "" || !isAbsent(error)) miss(decode(below).key, error);
    }
  }

  for await (const found of visit("")) if (found.length > 0) yield found;
  const rest = await flush();
  if (rest.length > 0) yield rest;
  if (firstMiss !== undefined) {
    const others = misses > 1 ? ` (and ${misses - 1} more)` : "";
    throw new QuadmillError(
      "listing_incomplete",
      `Cannot list ${firstMiss}${others}. Make it readable, or exclude it.`,
    );
  }
}
