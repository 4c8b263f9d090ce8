// Signature Version 4, which Google has too under other names:
// https://docs.aws.amazon.com/AmazonS3/latest/API/sig-v4-header-based-auth.html
import { createHmac, hash } from "node:crypto";
import type { Credentials } from "./credentials.js";

export interface Unsigned {
  method: string;
  /** With its query, all escaped. */
  path: string;
  /** With lower-case names, and with the host. */
  headers: Record<string, string>;
}

export interface Dialect {
  /** "AWS4" or "GOOG4". */
  version: string;
  /** What the names of its headers start with. */
  prefix: string;
  region: string;
  service: string;
}

/** Bodies are covered by a signed Content-MD5, which is checked over HTTPS too. */
const PAYLOAD = "UNSIGNED-PAYLOAD";
/** A proxy may rewrite these. */
const UNSIGNED = new Set(["content-length", "content-type", "user-agent"]);

const hmac = (key: Buffer | string, text: string) => createHmac("sha256", key).update(text).digest();

/** A key holds for a day, and deriving it costs four times what a signature does. */
const keys = new WeakMap<Credentials, { scope: string; key: Buffer }>();

function keyFor(credentials: Credentials, version: string, scope: string): Buffer {
  const known = keys.get(credentials);
  if (known?.scope === scope) return known.key;
  const key = scope.split("/").reduce(hmac, Buffer.from(version + credentials.secretAccessKey));
  keys.set(credentials, { scope, key });
  return key;
}

/** The headers to send in place of the request's. */
export function signed(
  { method, path, headers }: Unsigned,
  credentials: Credentials,
  { version, prefix, region, service }: Dialect,
  now = new Date(),
): Record<string, string> {
  const time = now.toISOString().replace(/[-:]|\.\d+/g, "");
  const sent = { ...headers };
  sent[`${prefix}content-sha256`] = PAYLOAD;
  sent[`${prefix}date`] = time;
  const names = Object.keys(sent)
    .filter((name) => !UNSIGNED.has(name))
    .sort();
  const [resource, query = ""] = path.split("?");
  const values = names.map((name) => `${name}:${sent[name]!.trim().replace(/ +/g, " ")}\n`).join("");
  const request = [method, resource, query.split("&").sort().join("&"), values, names.join(";"), PAYLOAD];

  const algorithm = `${version}-HMAC-SHA256`;
  const scope = `${time.slice(0, 8)}/${region}/${service}/${version.toLowerCase()}_request`;
  const text = `${algorithm}\n${time}\n${scope}\n${hash("sha256", request.join("\n"))}`;
  const signature = hmac(keyFor(credentials, version, scope), text).toString("hex");
  sent.authorization = `${algorithm} Credential=${credentials.accessKeyId}/${scope}, SignedHeaders=${names.join(";")}, Signature=${signature}`;
  return sent;
}

export function signedForS3(request: Unsigned, credentials: Credentials, region: string, now?: Date) {
  const { sessionToken } = credentials;
  const headers = sessionToken
    ? { ...request.headers, "x-amz-security-token": sessionToken }
    : request.headers;
  const dialect = { version: "AWS4", prefix: "x-amz-", region, service: "s3" };
  return signed({ ...request, headers }, credentials, dialect, now);
}
