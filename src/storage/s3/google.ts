// Google Cloud Storage speaks S3, but ignores S3's conditions on writes and deletions. It has conditions of its own, in
// x-goog-* headers, and refuses those beside the x-amz-* headers of an S3 signature. So such a request is signed in
// Google's way, with the same HMAC key: https://cloud.google.com/storage/docs/authentication/signatures
import type { IncomingHttpHeaders } from "node:http";
import type { Credentials } from "./credentials.js";
import { signed, type Unsigned } from "./signature.js";

/** The generation 0 stands for "there is no such object". */
export const IF_GENERATION = "x-goog-if-generation-match";

const GOOGLE = { version: "GOOG4", prefix: "x-goog-", region: "auto", service: "storage" };

/** By its answer and not by its host, since a private endpoint may have any name. */
export const isFromGoogle = (headers: IncomingHttpHeaders): boolean => "x-guploader-uploadid" in headers;

export const needsGoogleSignature = (headers: object): boolean =>
  Object.keys(headers).some((name) => name.startsWith("x-goog-"));

/** The headers to send in place of the request's. */
export function signedForGoogle(
  request: Unsigned,
  credentials: Credentials,
  now?: Date,
): Record<string, string> {
  const kept = Object.entries(request.headers).filter(([name]) => !name.startsWith("x-amz-"));
  return signed({ ...request, headers: Object.fromEntries(kept) }, credentials, GOOGLE, now);
}
