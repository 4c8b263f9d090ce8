// Removes scratch objects of our own, whose keys are written once and so need no guard.
import { rm } from "node:fs/promises";
import pMap from "p-map";
import { pathOf } from "./folder/files.js";
import { displayPath } from "./location.js";
import { head } from "./s3/objects.js";
import { S3Storage } from "./s3/s3-storage.js";
import { RECORDS_FOLDER } from "./scope.js";
import type { ObjectStorage } from "./storage.js";

/** Below a source or an archive, where no listing looks. */
export const TRANSFER_FOLDER = `${RECORDS_FOLDER}/transfer/`;

function assertScratch({ root }: ObjectStorage): void {
  if (!root.replace(/[^/]+\/$/, "").endsWith(`/${TRANSFER_FOLDER}`))
    throw new TypeError(`${root} is not a place for scratch objects`);
}

export async function discard(storage: ObjectStorage, key: string, signal: AbortSignal): Promise<void> {
  assertScratch(storage);
  if (!(storage instanceof S3Storage)) return rm(pathOf(displayPath(storage.root, ""), key), { force: true });
  const whole = storage.prefix + key;
  const found = await head(storage.bucket, whole, signal);
  if (!found) return;
  // A versioned bucket would otherwise keep the bytes behind a delete marker.
  const query = found.versionId === undefined ? undefined : { versionId: found.versionId };
  await storage.bucket.call({ doing: "delete", method: "DELETE", key: whole, query, accept: [404] }, signal);
}

export async function discardAll(storage: ObjectStorage, signal: AbortSignal): Promise<void> {
  assertScratch(storage);
  if (!(storage instanceof S3Storage))
    return rm(displayPath(storage.root, ""), { recursive: true, force: true, maxRetries: 2 });
  const scope = { recursive: false, include: [], exclude: [], without: [] };
  for await (const page of storage.list(scope, signal))
    await pMap(page, ({ key }) => discard(storage, key, signal), { concurrency: 16 });
}
