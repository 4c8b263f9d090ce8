import type { S3Config } from "../../config/schema.js";
import { codeOf, QuadmillError, refusing } from "../../errors.js";
import { displayPath, parseS3, s3Root, withSlash } from "../location.js";
import { Fault, retrying } from "../retry.js";
import type { ArchiveKind, Connector, Input } from "../storage.js";
import { Bucket } from "./bucket.js";
import { fetchPage } from "./listing.js";
import { S3_NAMING } from "./naming.js";
import { head } from "./objects.js";
import { S3Storage } from "./s3-storage.js";

// Someone is waiting to hear whether the settings are right, so the first request gets little patience.
const FIRST_TIMEOUT_MS = 3000;
const FIRST_RETRIES = 2;

function s3At(root: string, config?: S3Config): S3Storage {
  const { bucket, key } = parseS3(displayPath(root, ""));
  return new S3Storage(new Bucket(bucket, config), key);
}

export const s3Connector: Connector = {
  ...S3_NAMING,
  timesFollowWrites: true,
  rootOf(path) {
    const { bucket, key } = parseS3(path);
    return s3Root(bucket, withSlash(key));
  },
  open: (path, { s3, wasFile = false }, signal) => openS3Input(path, s3, wasFile, signal),
  at: (root, { s3 }) => s3At(root, s3),
};

export const s3Archives: ArchiveKind = { open: openS3Archive, at: s3At };

async function reach(storage: S3Storage, signal: AbortSignal): Promise<void> {
  const { config, settings } = storage.bucket;
  const timeoutMs = config.timeout === undefined ? FIRST_TIMEOUT_MS : settings.timeoutMs;
  const attempt = () =>
    storage.checkBucket(signal, timeoutMs).catch((error: unknown) => {
      if (!(error instanceof Fault) || codeOf(error.cause) !== "ETIMEDOUT") throw error;
      throw new QuadmillError(error.code, `${error.message} If it is only slow, raise \`s3.timeout\`.`);
    });
  await retrying(attempt, Math.min(FIRST_RETRIES, settings.maxRetries), signal);
}

function openS3Archive(path: string, config: S3Config | undefined, signal: AbortSignal) {
  return refusing(async () => {
    const { bucket, key } = parseS3(path);
    const storage = new S3Storage(new Bucket(bucket, config), withSlash(key));
    await reach(storage, signal);
    return storage;
  });
}

function openS3Input(
  path: string,
  config: S3Config | undefined,
  wasFile: boolean,
  signal: AbortSignal,
): Promise<Input> {
  return refusing(async () => {
    const storage = await openS3Archive(path, config, signal);
    const { bucket, prefix } = storage;
    const { key } = parseS3(path);
    if (key === prefix) return { storage };

    const isObject = await head(bucket, key, signal).catch((error: unknown) => {
      // A policy for "in/*" does not cover the key "in".
      if (codeOf(error) !== "access_denied") throw error;
    });
    if (!isObject && !wasFile) return { storage };
    // Where "in" is both an object and a prefix, it means what "in/" means.
    const below = await bucket.retrying(() => fetchPage(bucket, { prefix, maxKeys: 1 }, signal), signal);
    if (below.objects.length > 0) return { storage };
    const folder = key.slice(0, key.lastIndexOf("/") + 1);
    return { storage: new S3Storage(bucket, folder), only: key.slice(folder.length) };
  });
}
