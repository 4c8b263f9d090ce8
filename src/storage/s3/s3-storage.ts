import type { Readable } from "node:stream";
import pLimit from "p-limit";
import pMap from "p-map";
import { PermanentError } from "../../errors.js";
import { exactly } from "../exactly.js";
import { displayPath, s3Root } from "../location.js";
import { readRetrying } from "../retry.js";
import { assertScratch, inScope, RECORDS_FOLDER } from "../scope.js";
import type { ArchiveStorage, Listed, Reading, Remover, RemoverOptions, Scope } from "../storage.js";
import type { Bucket } from "./bucket.js";
import { download } from "./download.js";
import { fetchPage, pages } from "./listing.js";
import { isKey, MAX_KEY_BYTES, S3_NAMING } from "./naming.js";
import { head, type Head } from "./objects.js";
import { PART_BYTES, partBytesFor } from "./parts.js";
import { openS3Remover } from "./remover.js";
import { putInParts, putWhole, UploadConflict } from "./upload.js";

const MAX_OBJECT_BYTES = 5 * 1024 ** 4;
/** Each keeps two parts in memory or on disk. */
const LARGE_UPLOADS = 4;

export class S3Storage implements ArchiveStorage {
  readonly canBeUnmounted = false;
  readonly root: string;
  readonly bucket: Bucket;
  /** Empty, or ending in "/". */
  readonly prefix: string;
  readonly #largeUploads = pLimit(LARGE_UPLOADS);

  constructor(bucket: Bucket, prefix: string) {
    this.root = s3Root(bucket.name, prefix);
    this.bucket = bucket;
    this.prefix = prefix;
  }

  async *list(scope: Scope, signal: AbortSignal): AsyncGenerator<Listed[]> {
    const wanted = inScope(scope, S3_NAMING);
    const { prefix } = this;
    const delimiter = scope.recursive && scope.only === undefined ? undefined : "/";
    for await (const objects of pages(
      this.bucket,
      { prefix: prefix + (scope.only ?? ""), delimiter },
      signal,
    )) {
      const page = objects
        .filter(({ key }) => key.startsWith(prefix))
        .map((object) => ({ ...object, key: object.key.slice(prefix.length) }))
        .filter(({ key }) => wanted(key));
      if (page.length > 0) yield page;
      if (page.length > 0 && scope.only !== undefined) return;
    }
  }

  /** By a listing of one entry, since a HEAD gives the time only to the second. A key sorts before all that extend it. */
  async lookUp(key: string, signal: AbortSignal): Promise<Listed | undefined> {
    const { bucket } = this;
    const request = { prefix: this.#whole(key), delimiter: "/", maxKeys: 1 };
    const { objects } = await bucket.retrying(() => fetchPage(bucket, request, signal), signal);
    // A page may be cut short before its first entry, so a key is missing only if a HEAD says so too.
    const found =
      objects.find((object) => object.key === request.prefix) ?? (await head(bucket, request.prefix, signal));
    return found && { key, version: found.version, size: found.size, modifiedMs: found.modifiedMs };
  }

  async stat(key: string, signal: AbortSignal): Promise<Listed | undefined> {
    const found = await this.head(key, signal);
    return found && { key, version: found.version, size: found.size, modifiedMs: found.modifiedMs };
  }

  /** Like `stat`, with all that S3 says. */
  async head(key: string, signal: AbortSignal): Promise<Head | undefined> {
    const found = await head(this.bucket, this.#whole(key), signal);
    if (!found) await this.bucket.retrying(() => this.checkBucket(signal), signal);
    return found;
  }

  async read<T>(key: string, consume: (reading: Reading) => Promise<T>, signal: AbortSignal) {
    this.#whole(key);
    const open = () => download(this.bucket, this.prefix, key, signal);
    return readRetrying(open, consume, this.bucket.settings.maxRetries, signal);
  }

  async write(key: string, size: number, open: () => Readable, signal: AbortSignal): Promise<boolean> {
    const where = displayPath(this.root, key);
    if (size > MAX_OBJECT_BYTES) {
      throw new PermanentError("too_large", `${where}: cannot write ${size} bytes: S3 takes at most 5 TiB.`);
    }
    const whole = this.#whole(key);
    const { bucket } = this;
    for (let retries = 0; ; retries++) {
      // Check first: some servers ignore If-None-Match, and the others would refuse only after the upload.
      if (await head(bucket, whole, signal)) return false;
      const chunks = exactly(open, size, where, signal);
      if (size <= PART_BYTES) return putWhole(bucket, whole, chunks, signal);
      try {
        return await this.#largeUploads(() => putInParts(bucket, whole, chunks, partBytesFor(size), signal));
      } catch (error) {
        if (!(error instanceof UploadConflict) || retries >= bucket.settings.maxRetries) throw error;
      }
    }
  }

  async discard(key: string | undefined, signal: AbortSignal): Promise<void> {
    assertScratch(this.root);
    if (key === undefined) {
      for await (const page of this.list({ recursive: false, include: [], exclude: [], without: [] }, signal))
        await pMap(page, (listed) => this.discard(listed.key, signal), { concurrency: 16 });
      return;
    }
    const whole = this.prefix + key;
    const found = await head(this.bucket, whole, signal);
    if (!found) return;
    // A versioned bucket would otherwise keep the bytes behind a delete marker.
    const query = this.bucket.isGoogle ? { generation: found.generation } : { versionId: found.versionId };
    await this.bucket.call({ doing: "delete", method: "DELETE", key: whole, query, accept: [404] }, signal);
  }

  openRemover(options: RemoverOptions, signal: AbortSignal): Promise<Remover> {
    return openS3Remover(this, options, signal);
  }

  /**
   * Throws unless the bucket is there and may be listed; tries once. Unlike a HEAD, a listing says why it is refused,
   * and this one is quick however many keys the prefix has.
   */
  async checkBucket(signal: AbortSignal, timeoutMs?: number): Promise<void> {
    const prefix = `${this.prefix}${RECORDS_FOLDER}/none/`;
    await fetchPage(this.bucket, { prefix, about: this.prefix, maxKeys: 1, timeoutMs }, signal);
  }

  #whole(key: string): string {
    const whole = this.prefix + key;
    if (key !== "" && isKey(whole)) return whole;
    throw new PermanentError(
      "bad_key",
      `${displayPath(this.root, key)}: an S3 key must be text of 1 to ${MAX_KEY_BYTES} bytes, with its prefix.`,
    );
  }
}
