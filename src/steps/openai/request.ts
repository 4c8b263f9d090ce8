// One request to an OpenAI-compatible server, and what its failure means.
import { z } from "zod";
import { toMs } from "../../config/units.js";
import { messageOf, PermanentError, QuadmillError } from "../../errors.js";
import { KEY_ADVICE, type Server } from "./params.js";

export interface Request {
  path: "/embeddings" | "/chat/completions";
  body: object;
  /** The users' text in the body, which no message may repeat. */
  texts: string[];
}

/** The server asks us to come back later. */
export class Busy extends QuadmillError {
  constructor(
    message: string,
    readonly waitMs: number | undefined,
  ) {
    super("rate_limited", message);
  }
}

/** Every other request would fail alike, until someone mends the key, the address or the account. */
export class Unusable extends QuadmillError {}

const errorBody = z.union([
  z.object({ error: z.object({ message: z.string() }) }).transform(({ error }) => error.message),
  z.object({ error: z.string() }).transform(({ error }) => error),
  z.object({ message: z.string() }).transform(({ message }) => message),
]);

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    // The parser's message would quote the text.
    return undefined;
  }
}

export async function post(server: Server, request: Request, signal: AbortSignal): Promise<unknown> {
  const url = server.base_url + request.path;
  const timeoutMs = toMs(server.request_timeout);
  const controller = new AbortController();
  const timer = setTimeout(() => controller.abort(), timeoutMs);
  let response: Response, text: string;
  try {
    response = await fetch(url, {
      method: "POST",
      headers: {
        "content-type": "application/json",
        ...(server.api_key && { authorization: `Bearer ${server.api_key}` }),
      },
      body: JSON.stringify(request.body),
      // The text goes where the user said, and nowhere else.
      redirect: "manual",
      signal: AbortSignal.any([signal, controller.signal]),
    });
    text = await response.text();
  } catch (error) {
    signal.throwIfAborted();
    if (controller.signal.aborted)
      throw new QuadmillError(
        "timeout",
        `${url} did not answer within the request_timeout of ${timeoutMs / 1000} s.`,
      );
    throw new QuadmillError(
      "connection",
      `cannot reach ${url}: ${messageOf((error as Error).cause ?? error)}`,
    );
  } finally {
    clearTimeout(timer);
  }
  if (response.ok) return parseJson(text);
  const reason = reasonOf(text, request.texts, server.api_key);
  throw errorOf(
    response,
    `${url} answered ${response.status}${reason}.`,
    text.includes("insufficient_quota"),
  );
}

function errorOf({ status, headers }: Response, message: string, outOfCredit: boolean): QuadmillError {
  const waitMs = retryAfterMs(headers.get("retry-after"));
  if (status === 401 || status === 403) return new Unusable("unauthorized", `${message} ${KEY_ADVICE}`);
  if (status === 402 || outOfCredit) return new Unusable("out_of_credit", message);
  if (status === 429 || (status === 503 && waitMs !== undefined)) return new Busy(message, waitMs);
  if (status < 400 || [404, 405, 501].includes(status))
    return new Unusable(
      "wrong_endpoint",
      `${message} Check the model, and base_url, which mostly ends in /v1.`,
    );
  if (![400, 413, 422].includes(status)) return new QuadmillError("server_error", message);
  return new PermanentError("request_refused", `${message} Once that is mended, ingest with --retry-failed.`);
}

/** RFC 9110, 10.2.3: seconds, or a date. */
function retryAfterMs(header: string | null): number | undefined {
  if (!header) return undefined;
  const ms = /^\d+(\.\d+)?$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
  return Number.isNaN(ms) ? undefined : Math.max(0, ms);
}

/** The server's error message. Some servers quote the request in it, and no document text may reach a manifest. */
function reasonOf(body: string, texts: string[], key: string | undefined): string {
  const said = errorBody.safeParse(parseJson(body)).data ?? "";
  const reason = (key ? said.replaceAll(key, "***") : said).slice(0, 240).replace(/\.\s*$/, "");
  const quotes = (text: string) => {
    const length = Math.min(text.length, 20);
    for (let at = 0; at + length <= reason.length; at++)
      if (text.includes(reason.slice(at, at + length))) return true;
    return false;
  };
  return reason && !texts.some(quotes) ? `: ${reason}` : "";
}
