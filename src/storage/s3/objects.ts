// What S3 says of one object.
import type { IncomingHttpHeaders } from "node:http";
import { Fault } from "../retry.js";
import type { Bucket } from "./bucket.js";

export interface Head {
  /** Without its quotes. */
  etag: string;
  size: number;
  version: string;
  modifiedMs: number;
  /** Undefined for the version "null", which is no version: without versioning, every write reuses it. */
  versionId: string | undefined;
}

export const bareEtag = (etag = ""): string => etag.replace(/^W\//, "").replaceAll('"', "");

export const versionOf = (etag: string | undefined, size: number): string => `${bareEtag(etag)}:${size}`;

export function versionIdOf(headers: IncomingHttpHeaders): string | undefined {
  const id = headers["x-amz-version-id"];
  return typeof id === "string" && id !== "" && id !== "null" ? id : undefined;
}

/** Undefined if the headers lack the ETag or the length. */
export function headOf(headers: IncomingHttpHeaders): Head | undefined {
  const size = Number(headers["content-length"]);
  if (!bareEtag(headers.etag) || !Number.isSafeInteger(size)) return undefined;
  return {
    etag: bareEtag(headers.etag),
    size,
    version: versionOf(headers.etag, size),
    modifiedMs: Date.parse(headers["last-modified"] ?? "") || 0,
    versionId: versionIdOf(headers),
  };
}

/** SeaweedFS answers for a folder as for an empty object, but with an empty ETag. */
export const isFolder = (headers: IncomingHttpHeaders): boolean =>
  headers["content-length"] === "0" && !bareEtag(headers.etag);

/** Undefined if the key is missing, or if the bucket is: the reply has no body that could tell them apart. */
export function head(bucket: Bucket, key: string, signal: AbortSignal): Promise<Head | undefined> {
  const call = { doing: "read", method: "HEAD" as const, key, accept: [404] };
  return bucket.retrying(async () => {
    const { status, headers } = await bucket.once(call, signal);
    if (status === 404) return undefined;
    const found = headOf(headers);
    if (found) return found;
    if (isFolder(headers)) return undefined;
    throw new Fault("storage_failed", `${bucket.failed(call)}: ${bucket.origin} gave no ETag or no length.`);
  }, signal);
}
