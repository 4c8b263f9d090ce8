// Google Cloud Storage speaks S3, but ignores S3's conditions on writes and deletions. It has conditions of its own, in
// x-goog-* headers, and refuses those beside the x-amz-* headers of an S3 signature. So such a request is signed in
// Google's way, with the same HMAC key: https://cloud.google.com/storage/docs/authentication/signatures
import { createHash, createHmac } from "node:crypto";
import type { IncomingHttpHeaders } from "node:http";
import type { Credentials } from "./credentials.js";

/** The generation 0 stands for "there is no such object". */
export const IF_GENERATION = "x-goog-if-generation-match";

const ALGORITHM = "GOOG4-HMAC-SHA256";
const PAYLOAD = "UNSIGNED-PAYLOAD";

/** By its answer and not by its host, since a private endpoint may have any name. */
export const isFromGoogle = (headers: IncomingHttpHeaders): boolean => "x-guploader-uploadid" in headers;

export const needsGoogleSignature = (headers: object): boolean =>
  Object.keys(headers).some((name) => name.startsWith("x-goog-"));

interface Unsigned {
  method: string;
  /** With its query, all escaped. */
  path: string;
  headers: Record<string, string>;
}

/** The headers to send in place of the request's. */
export function signedForGoogle(
  { method, path, headers }: Unsigned,
  { accessKeyId, secretAccessKey }: Credentials,
  now = new Date(),
): Record<string, string> {
  const time = now.toISOString().replace(/[-:]|\.\d+/g, "");
  const sent: Record<string, string> = {
    ...Object.fromEntries(Object.entries(headers).filter(([name]) => !name.startsWith("x-amz-"))),
    "x-goog-content-sha256": PAYLOAD,
    "x-goog-date": time,
  };
  const names = Object.keys(sent)
    .filter((name) => /^(host$|content-md5$|x-goog-)/.test(name))
    .sort();
  const [resource, query = ""] = path.split("?");
  const lines = [method, resource, query.split("&").sort().join("&")];
  lines.push(...names.map((name) => `${name}:${sent[name]}`), "", names.join(";"), PAYLOAD);

  const scope = [time.slice(0, 8), "auto", "storage", "goog4_request"];
  const digest = createHash("sha256").update(lines.join("\n")).digest("hex");
  const signature = [...scope, [ALGORITHM, time, scope.join("/"), digest].join("\n")].reduce<Buffer>(
    (key, text) => createHmac("sha256", key).update(text).digest(),
    Buffer.from(`GOOG4${secretAccessKey}`),
  );
  const credential = [accessKeyId, ...scope].join("/");
  const authorization = `${ALGORITHM} Credential=${credential}, SignedHeaders=${names.join(";")}, Signature=${signature.toString("hex")}`;
  return { ...sent, authorization };
}
