// The SPARQL 1.1 Protocol over HTTP. No error message made here contains a credential, or text from an update.
import { STATUS_CODES } from "node:http";
import pRetry from "p-retry";
import type { StoreConfig } from "../../config/schema.js";
import { toMs } from "../../config/units.js";
import { codeOf, QuadmillError } from "../../errors.js";
import { proxyAdvice } from "../../proxy.js";
import { MAX_TIMER_MS } from "../query-limits.js";
import { limitMet } from "./cut-short.js";
import { Target } from "./target.js";
import { isVirtuoso } from "./virtuoso.js";

// With no charset, servers in a Java servlet container read a request as ISO-8859-1.
const UTF8 = "; charset=UTF-8";
const FORM = `application/x-www-form-urlencoded${UTF8}`;

/** What a proxy answers when it may not, or cannot, reach a server. */
const PROXY_STATUSES = [403, 404, 407, 500, 502, 503, 504];

export interface Reply {
  mediaType: string;
  /** Throws if it is cut short or stalls. Read it to its end, or leave the loop, so that the request is closed. */
  body: AsyncIterable<Uint8Array>;
}

export interface QueryOptions {
  accept: string;
  signal: AbortSignal;
  /** Set for a user's query: makes the error for a 400 from the server's text. Only `signal` then limits the time. */
  rejected?: (complaint: string, was500?: boolean) => Error;
  /** Whether a 500 with this text is the query's fault too. */
  rejectedAs500?: (complaint: string) => boolean;
}

/** The server gave no answer, or not the whole of one. */
export class ConnectionLost extends QuadmillError {
  constructor(message: string) {
    super("store_unavailable", message);
  }
}

export class Endpoint {
  /** Known from its first answer on. */
  isVirtuoso = false;
  readonly #query: Target;
  readonly #update: Target;
  readonly #timeoutMs: number;
  readonly #retries: number;

  /** `lost` makes the error for a broken connection, where the caller knows its cause. */
  constructor(
    config: StoreConfig,
    private readonly lost?: () => ConnectionLost,
  ) {
    this.#query = new Target(config.query_url, config);
    this.#update = new Target(config.update_url, config);
    this.#timeoutMs = Math.min(toMs(config.timeout ?? "60s"), MAX_TIMER_MS);
    this.#retries = config.max_retries ?? 3;
  }

  /** One attempt. The form has `query`, and may have the protocol's dataset parameters. */
  query(form: URLSearchParams, options: QueryOptions): Promise<Reply> {
    return this.#post(this.#query, FORM, form.toString(), options);
  }

  /** The update is retried, so it must be safe to send twice. Only a probe leaves out the charset. */
  update(sparql: string, signal: AbortSignal, { charset = true } = {}): Promise<void> {
    const type = `application/sparql-update${charset ? UTF8 : ""}`;
    return this.retrying(signal, async () => {
      const reply = await this.#post(this.#update, type, sparql, {
        accept: "*/*",
        signal,
      });
      await readText(reply.body, 1000);
    });
  }

  /** Runs one of our own SELECT queries, whose result must be small. Each row maps variables to values. */
  select(query: string, signal: AbortSignal): Promise<Record<string, string>[]> {
    return this.retrying(signal, async () => {
      const accept = "application/sparql-results+json";
      const { text } = await readText(
        (await this.query(new URLSearchParams({ query }), { accept, signal })).body,
        1e8,
      );
      try {
        const { results } = JSON.parse(text) as {
          results: { bindings: Record<string, { value: string }>[] };
        };
        return results.bindings.map((row) =>
          Object.fromEntries(Object.entries(row).map(([name, term]) => [name, term.value])),
        );
      } catch {
        throw this.notResults();
      }
    });
  }

  async retrying<T>(signal: AbortSignal, attempt: () => Promise<T>): Promise<T> {
    // Here `signal` ends the waits between attempts. The last attempt's error is thrown unchanged.
    return pRetry(attempt, {
      retries: this.#retries,
      minTimeout: 200,
      maxTimeout: 10_000,
      randomize: true,
      signal,
      shouldRetry: ({ error }) => codeOf(error) === "store_unavailable",
    });
  }

  notResults(): QuadmillError {
    return new QuadmillError(
      "store_refused",
      `The store at ${this.#query.shown} did not answer with SPARQL results. Check store.query_url.`,
    );
  }

  cutShort(reason = "Its log may say why."): QuadmillError {
    const message = `The store at ${this.#query.shown} cut its answer short. ${reason}`;
    return new QuadmillError("store_cut_short", message);
  }

  unreadableRow(): QuadmillError {
    const message = `The store at ${this.#query.shown} answered with a row that is not three RDF terms.`;
    return new QuadmillError("store_refused", message);
  }

  async #post(target: Target, type: string, body: string, options: QueryOptions): Promise<Reply> {
    const { accept, signal, rejected } = options;
    signal.throwIfAborted();
    const byProxy = proxyAdvice(target.shown);
    // Not AbortSignal.any: on Node 20, each use leaks a little memory into a long-lived signal.
    const request = new AbortController();
    const abort = () => request.abort();
    signal.addEventListener("abort", abort);
    const end = () => {
      signal.removeEventListener("abort", abort);
      abort();
    };
    // Only the server's silence is timed: a reader may take as long as it likes between two pieces.
    const withTimeout = async <T>(pending: Promise<T>): Promise<T> => {
      const timer = rejected ? undefined : setTimeout(abort, this.#timeoutMs);
      try {
        return await pending;
      } catch (error) {
        const silent = request.signal.aborted;
        end();
        signal.throwIfAborted();
        const reason = silent
          ? `was silent for ${this.#timeoutMs / 1000} s (store.timeout)`
          : networkProblem(error);
        throw this.lost?.() ?? new ConnectionLost(`The store at ${target.shown} ${reason}.${byProxy}`);
      } finally {
        clearTimeout(timer);
      }
    };

    const headers = { accept, "content-type": type };
    const response = await withTimeout(target.post({ headers, body, signal: request.signal }));
    this.isVirtuoso ||= isVirtuoso(response);
    async function* pieces(): AsyncIterable<Uint8Array> {
      try {
        const reader = (response.body as ReadableStream<Uint8Array> | null)?.getReader();
        while (reader) {
          const { done, value } = await withTimeout(reader.read());
          if (done) return;
          yield value;
        }
      } finally {
        end();
      }
    }
    const limit = response.ok && target === this.#query && limitMet(response.headers);
    if (limit) {
      end();
      throw this.cutShort(`Raise ${limit}.`);
    }
    if (response.ok) return { mediaType: response.headers.get("content-type") ?? accept, body: pieces() };
    const complaint = async () => this.#redact((await readText(pieces(), 100_000)).text);
    if (response.status === 400 && rejected) throw rejected(await complaint());
    // Oxigraph answers 500 to a query that it cannot evaluate, and Fuseki 503 to one that it stopped.
    const explained =
      rejected && response.status >= 500 && /^text\/plain/.test(response.headers.get("content-type") ?? "");
    const words = explained
      ? (await complaint())
          .replace(/[\s\p{Cc}]+/gu, " ")
          .trim()
          .slice(0, 400)
      : "";
    end();
    if (response.status === 500 && rejected && options.rejectedAs500?.(words)) throw rejected(words, true);
    const key = target === this.#update ? "update_url" : "query_url";
    const { code, message } = statusError(response.status, target.shown, key, words);
    throw new QuadmillError(code, PROXY_STATUSES.includes(response.status) ? message + byProxy : message);
  }

  #redact(text: string): string {
    return [...this.#query.secrets, ...this.#update.secrets]
      .filter(Boolean)
      .sort((a, b) => b.length - a.length)
      .reduce((rest, secret) => rest.replaceAll(secret, "***"), text);
  }
}

/** Stops reading once it has more than `maxBytes`. */
export async function readText(
  body: Reply["body"],
  maxBytes: number,
): Promise<{ text: string; whole: boolean }> {
  const pieces: Uint8Array[] = [];
  let bytes = 0;
  for await (const piece of body) {
    pieces.push(piece);
    bytes += piece.length;
    if (bytes > maxBytes) break;
  }
  return { text: Buffer.concat(pieces).toString(), whole: bytes <= maxBytes };
}

function networkProblem(error: unknown): string {
  const { cause } = error as { cause?: { message?: string } };
  const refusal = /^Proxy .*\((\d{3})\)/.exec(cause?.message ?? "")?.[1];
  if (refusal) return `could not be reached (the proxy answered ${refusal})`;
  const code =
    codeOf(cause) ?? (cause?.message === "bad port" ? "HTTP clients bar that port" : "no connection");
  return /^(?:UND_ERR_SOCKET|ECONNRESET|EPIPE)$/.test(code)
    ? "closed the connection"
    : `could not be reached (${code})`;
}

/** `words`, the server's explanation, is given only for a user's query. For an update it could quote a document. */
function statusError(status: number, shown: string, key: string, words: string): QuadmillError {
  const answer = `The store at ${shown} answered ${status} ${STATUS_CODES[status] ?? ""}`.trim();
  if (status === 408 || status === 429 || (status >= 500 && status !== 501)) {
    return new QuadmillError(
      "store_unavailable",
      words ? `${answer}: ${words}` : `${answer}. Its log may say why.`,
    );
  }
  if (status === 401 || status === 403) {
    const advice =
      "Check store.username and store.password, or store.token, and that the store is not read-only.";
    return new QuadmillError("store_denied", `${answer}. ${advice}`);
  }
  const advice =
    status === 413 ? "Lower store.max_request_size." : `Check store.${key}; the store's log may say more.`;
  return new QuadmillError("store_refused", `${answer}. ${advice}`);
}
