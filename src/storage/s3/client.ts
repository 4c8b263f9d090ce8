// One request to a bucket, with a timeout and a signal. minio signs it. Its own calls are not used: they have no timeout,
// take no signal, and several lose data (listObjects stops early, listObjectsV2 turns the key "007" into 7, putObject
// stores a short stream, composeObject writes wrong bytes).
import http, { type IncomingMessage } from "node:http";
import { pipeline, type Readable } from "node:stream";
import { urlToHttpOptions } from "node:url";
import { signV4 } from "minio/dist/esm/signing.mjs";
import { encodeKey } from "../../rdf/iri.js";
import { version } from "../../version.js";
import { agentFor } from "../agent.js";
import { onAbort } from "../retry.js";
import type { Credentials } from "./credentials.js";
import { needsGoogleSignature, signedForGoogle } from "./google.js";

/** Bodies are covered by a signed Content-MD5, which is checked over HTTPS too. */
const PAYLOAD = "UNSIGNED-PAYLOAD";

export interface Exchange {
  method: string;
  key?: string;
  query: string;
  headers: Record<string, string>;
  acceptsGzip?: boolean;
  body?: Buffer | Readable;
  credentials: Credentials;
  timeoutMs: number;
  signal: AbortSignal;
}

/** Resolves to the response, whatever its status. */
export type Client = (exchange: Exchange) => Promise<IncomingMessage>;

/** `target` is the bucket's URL, which has its name in either the host or the path. */
export async function clientFor(target: URL, region: string): Promise<Client> {
  const agent = await agentFor(target);
  const { protocol, hostname: host, port } = urlToHttpOptions(target);
  const { request } = protocol === "https:" ? (await import("node:https")).default : http;
  const common = { host: target.host, "user-agent": `quadmill/${version}` };
  const bucketPath = target.pathname;
  const keysPath = bucketPath === "/" ? "/" : `${bucketPath}/`;

  return async (exchange) => {
    const { method, key, query, acceptsGzip, credentials, timeoutMs } = exchange;
    // Not through a URL, which would resolve the key "a/../b".
    const path = (key ? keysPath + encodeKey(key) : bucketPath) + (query && `?${query}`);
    const unsigned = { protocol: target.protocol, method, path, headers: { ...common, ...exchange.headers } };
    const headers = needsGoogleSignature(exchange.headers)
      ? signedForGoogle(unsigned, credentials)
      : signedForS3(unsigned, credentials, region);
    // After signing, since Google and Cloudflare rewrite this header before they check the signature.
    if (acceptsGzip) headers["accept-encoding"] = "gzip";
    return await send(
      request({ protocol, host, port, method, path, headers, agent, timeout: timeoutMs }),
      exchange,
    );
  };
}

/** The headers to send in place of the request's. */
function signedForS3(
  request: { protocol: string; method: string; path: string; headers: Record<string, string> },
  { accessKeyId, secretAccessKey, sessionToken }: Credentials,
  region: string,
): Record<string, string> {
  const now = new Date();
  const headers: Record<string, string> = {
    ...request.headers,
    "x-amz-date": now.toISOString().replace(/[-:]|\.\d+/g, ""),
    "x-amz-content-sha256": PAYLOAD,
  };
  if (sessionToken) headers["x-amz-security-token"] = sessionToken;
  headers.authorization = signV4({ ...request, headers }, accessKeyId, secretAccessKey, region, now, PAYLOAD);
  return headers;
}

function send(sent: http.ClientRequest, { body, timeoutMs, signal }: Exchange): Promise<IncomingMessage> {
  return new Promise((resolve, reject) => {
    let response: IncomingMessage | undefined;
    const fail = (error: Error) => {
      (response ?? sent).destroy(error);
      // A request that still waits for its proxy reports nothing by itself.
      reject(error);
    };
    const stalled = () =>
      fail(Object.assign(new Error(`no answer for ${timeoutMs / 1000} s`), { code: "ETIMEDOUT" }));

    sent.on("error", reject);
    sent.on(
      "close",
      onAbort(signal, () => fail(new Error("aborted"))),
    );
    sent.on("timeout", () => response ?? stalled());
    sent.on("response", (answer) => {
      response = answer;
      // Whoever reads the body meets the error then.
      answer.on("error", () => {});
      // If bytes are waiting to be read, the reader is slow and not the server, so that is no timeout.
      answer.on("timeout", () => (answer.readableLength > 0 ? answer.setTimeout(timeoutMs) : stalled()));
      // A server that refuses an upload early may never take the rest of it.
      if (body) answer.on("end", () => sent.writableFinished || sent.destroy());
      resolve(answer);
    });
    if (body === undefined || Buffer.isBuffer(body)) sent.end(body);
    else pipeline(body, sent, (error) => error && reject(error));
  });
}
