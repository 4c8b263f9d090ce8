import type { IncomingHttpHeaders } from "node:http";
import { codeOf, messageOf, QuadmillError } from "../../errors.js";
import { Fault } from "../retry.js";

/** A server's answer. `code` and `message` are those of an S3 error document, if it was one. */
export interface Reply {
  status: number;
  headers: IncomingHttpHeaders;
  text: string;
  code?: string;
  message?: string;
}

const PASSING = new Set([
  "InternalError",
  "SlowDown",
  "RequestTimeout",
  "IncompleteBody",
  "BadDigest",
  "ConditionalRequestConflict",
  "OperationAborted",
]);

const BAD_CREDENTIALS: Record<string, string> = {
  InvalidAccessKeyId: "the access key is not known",
  SignatureDoesNotMatch: "the secret key is wrong",
  ExpiredToken: "the session token has expired",
  InvalidToken: "the session token is not valid",
  InvalidTokenId: "the session token is not valid",
};

/** `failed` is such as "s3://lake/a.pdf: cannot read". */
export function replyError({ status, headers, code = "", message }: Reply, failed: string, origin: string) {
  const said = `${origin} answered ${status} ${code}`.trim() + (message ? ` (${message})` : "");
  if (code === "NoSuchBucket") {
    return new QuadmillError("bucket_not_found", `${failed}: the bucket does not exist at ${origin}.`);
  }
  if (Object.hasOwn(BAD_CREDENTIALS, code)) {
    const why = BAD_CREDENTIALS[code];
    return new QuadmillError("bad_credentials", `${failed}: ${origin} refused the credentials: ${why}.`);
  }
  if (status === 401 || status === 403) {
    return new QuadmillError(
      "access_denied",
      `${failed}: ${said}. Check the credentials and their permissions.`,
    );
  }
  if (status === 507) return new QuadmillError("disk_full", `${failed}: ${said}. Free some space there.`);
  if (PASSING.has(code) || status === 408 || status === 429 || (status >= 500 && status !== 501)) {
    const fault = new Fault("storage_unavailable", `${failed}: ${said}.`);
    fault.retryAfterMs = Number(headers["retry-after"]) * 1000 || 0;
    return fault;
  }
  return new QuadmillError("storage_failed", `${failed}: ${said}.`);
}

const NETWORK: Record<string, string> = {
  ECONNREFUSED: "the connection was refused",
  ECONNRESET: "the connection was cut",
  EPIPE: "the connection was cut",
  ENOTFOUND: "the host name is not known",
  EPROTO: "the TLS handshake failed; should the endpoint start with http://?",
};

export function networkError(cause: unknown, failed: string, origin: string): QuadmillError {
  const code = codeOf(cause) ?? "";
  const why = NETWORK[code] ?? (messageOf(cause).split("\n", 1).join("") || code);
  const lasting = code === "EPROTO" || /CERT|SSL|TLS|SIGNATURE|^ERR_INVALID/.test(code);
  const message = `${failed}: the endpoint ${origin} is unreachable: ${why}${why.endsWith("?") ? "" : "."}`;
  return new (lasting ? QuadmillError : Fault)("endpoint_unreachable", message, { cause });
}
