import type { IncomingMessage } from "node:http";
import type { Readable } from "node:stream";
import type { S3Config } from "../../config/schema.js";
import { proxyAdvice } from "../../proxy.js";
import { encodeName } from "../../rdf/iri.js";
import { retrying } from "../retry.js";
import type { Client } from "./client.js";
import { credentialsOf, type Credentials, type CredentialSource } from "./credentials.js";
import { networkError, proxyError, replyError, type Reply } from "./errors.js";
import { isFromGoogle } from "./google.js";
import { bucketUrl, endpointOf, settingsOf, type Settings } from "./settings.js";
import { parseXml } from "./xml.js";

/** Far above a page of 1,000 of the longest keys. */
const MAX_REPLY_BYTES = 32 * 1024 * 1024;

export interface Call {
  /** For messages: "cannot <doing>". */
  doing: string;
  method: "GET" | "HEAD" | "PUT" | "POST" | "DELETE";
  key?: string;
  /** What messages name, if not the key. */
  about?: string;
  query?: Record<string, string | undefined>;
  headers?: Record<string, string>;
  acceptsGzip?: boolean;
  body?: Payload;
  /** Statuses besides 2xx that the caller deals with. A missing bucket always throws. */
  accept?: number[];
  timeoutMs?: number;
}

export interface Payload {
  size: number;
  md5: Buffer;
  open(): Buffer | Readable;
}

interface ErrorDocument {
  Error: { Code?: string; Message?: string; Region?: string };
}

const queryOf = (query: Call["query"] = {}) =>
  Object.entries(query)
    .flatMap(([name, value]) => (value === undefined ? [] : [`${name}=${encodeName(value)}`]))
    .join("&");

/** A server's error message, made fit for one line of a log. */
function tidy(message: string, { accessKeyId, secretAccessKey, sessionToken }: Credentials): string {
  for (const secret of [sessionToken, secretAccessKey, accessKeyId]) {
    if (secret) message = message.replaceAll(secret, "…");
  }
  return message.replace(/\s+/g, " ").slice(0, 300).replace(/\.$/, "");
}

/** Requests to one bucket. Nothing is checked or loaded before the first. */
export class Bucket {
  readonly name: string;
  readonly config: S3Config;
  /** Known from the first answer on. */
  isGoogle = false;
  #settings?: Settings;
  #credentials?: CredentialSource;
  #client?: Promise<Client>;
  #learntRegion?: string;

  constructor(name: string, config: S3Config = {}) {
    this.name = name;
    this.config = config;
  }

  get settings(): Settings {
    return (this.#settings ??= settingsOf(this.config));
  }

  get #region(): string {
    return this.#learntRegion ?? this.settings.region;
  }

  get origin(): string {
    return endpointOf(this.settings, this.#region).origin;
  }

  /** The end of a message about a request that may not have arrived. Empty if it went through no proxy. */
  get proxyAdvice(): string {
    return proxyAdvice(bucketUrl(this.settings, this.#region, this.name));
  }

  /** The headers of a request that begins an object. S3 refuses them on any other. */
  get encryption(): Record<string, string> {
    const { kms_key_id: key, server_side_encryption: kind = key && "aws:kms" } = this.config;
    if (this.isGoogle) return key ? { "x-goog-encryption-kms-key-name": key } : {};
    return {
      ...(kind && { "x-amz-server-side-encryption": kind }),
      ...(key && { "x-amz-server-side-encryption-aws-kms-key-id": key }),
    };
  }

  /** The error for a connection that failed or broke. */
  unreachable(cause: unknown, call: Call): Error {
    return networkError(cause, this.failed(call), this.origin, this.proxyAdvice);
  }

  /** The start of a message. */
  failed({ doing, key = "", about = key }: Call): string {
    return `s3://${this.name}/${about}: cannot ${doing}`;
  }

  retrying<T>(attempt: (retries: number) => Promise<T>, signal: AbortSignal): Promise<T> {
    return retrying(attempt, this.settings.maxRetries, signal);
  }

  /** The whole reply, with retries. */
  call(call: Call, signal: AbortSignal): Promise<Reply> {
    return this.retrying(() => this.once(call, signal), signal);
  }

  /** The whole reply, without retries. */
  async once(call: Call, signal: AbortSignal): Promise<Reply> {
    const answer = await this.stream(call, signal);
    return "status" in answer ? answer : this.#collect(answer, call);
  }

  /** A 2xx response, unread, or else an accepted Reply. No retries. */
  async stream(call: Call, signal: AbortSignal, mayMove = true): Promise<IncomingMessage | Reply> {
    const credentials = await (this.#credentials ??= credentialsOf(this.config, this.settings))(signal);
    const region = this.#region;
    const response = await this.#send(call, region, credentials, signal);
    this.isGoogle ||= isFromGoogle(response.headers);
    if ((response.statusCode ?? 0) < 300) return response;

    const reply = await this.#collect(response, call);
    const { Error: error } = await parseXml<ErrorDocument>(reply.text);
    const code = error?.Code ?? reply.headers["x-minio-error-code"];
    reply.code = code === undefined ? undefined : tidy(String(code), credentials);
    reply.message = error?.Message && tidy(String(error.Message), credentials);
    if (call.accept?.includes(reply.status) && reply.code !== "NoSuchBucket") return reply;

    // The region is learnt from the first refusal, which spares a look-up and the permission for it.
    const actual = String(reply.headers["x-amz-bucket-region"] ?? error?.Region ?? region);
    if (mayMove && actual !== region && [301, 307, 400].includes(reply.status) && /^[\w-]+$/.test(actual)) {
      this.#learntRegion = actual;
      this.#client = undefined;
      return this.stream(call, signal, false);
    }
    // S3 explains every refusal but that of a HEAD, so any other came from something on the way.
    if (code === undefined && call.method !== "HEAD" && this.proxyAdvice)
      throw proxyError(reply, this.failed(call), this.origin, this.proxyAdvice);
    throw replyError(reply, this.failed(call), this.origin);
  }

  async #send(call: Call, region: string, credentials: Credentials, signal: AbortSignal) {
    const { method, body } = call;
    const headers = { ...call.headers };
    if (body) headers["content-md5"] = body.md5.toString("base64");
    if (method !== "GET" && method !== "HEAD") headers["content-length"] = String(body?.size ?? 0);
    if (this.config.requester_pays) headers["x-amz-request-payer"] = "requester";
    const client = await (this.#client ??= this.#openClient(region));
    try {
      return await client({
        method,
        key: call.key,
        query: queryOf({ ...call.query, userProject: this.config.billing_project }),
        headers,
        acceptsGzip: call.acceptsGzip,
        body: body?.open(),
        credentials,
        timeoutMs: call.timeoutMs ?? this.settings.timeoutMs,
        signal,
      });
    } catch (error) {
      throw this.unreachable(error, call);
    }
  }

  async #openClient(region: string): Promise<Client> {
    return (await import("./client.js")).clientFor(bucketUrl(this.settings, region, this.name), region);
  }

  async #collect(response: IncomingMessage, call: Call): Promise<Reply> {
    const chunks: Buffer[] = [];
    let size = 0;
    try {
      for await (const chunk of response as AsyncIterable<Buffer>) {
        chunks.push(chunk);
        if ((size += chunk.length) > MAX_REPLY_BYTES) throw new Error("its reply is too long for S3's");
      }
    } catch (error) {
      throw this.unreachable(error, call);
    }
    return {
      status: response.statusCode ?? 0,
      headers: response.headers,
      text: Buffer.concat(chunks).toString(),
    };
  }
}
