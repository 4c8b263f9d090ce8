// Access control. Without a token the daemon trusts this machine's programs, but not web pages in its browser.
import { createHash, timingSafeEqual } from "node:crypto";
import { BlockList, isIP } from "node:net";
import type { FastifyInstance, FastifyReply, FastifyRequest } from "fastify";
import type { Config } from "../config/schema.js";
import { Refusal } from "../errors.js";
import { HttpError } from "./http-error.js";

declare module "fastify" {
  interface FastifyContextConfig {
    /** Skips all access checks. Only for a route that reveals nothing of the data. */
    open?: boolean;
  }
}

type Settings = Config["server"];

const LOOPBACK = new BlockList();
LOOPBACK.addSubnet("127.0.0.0", 8);
LOOPBACK.addAddress("::1", "ipv6");

function isLoopback(host: string): boolean {
  const address = host.replace(/^\[(.*)\]$/, "$1");
  const family = isIP(address);
  return family === 0
    ? host.toLowerCase() === "localhost"
    : LOOPBACK.check(address, family === 4 ? "ipv4" : "ipv6");
}

export function checkExposure({ host, token }: Settings): void {
  if (token !== undefined || isLoopback(host)) return;
  const message = `other machines could reach ${host}, so server.token must be set; or listen on 127.0.0.1`;
  throw new Refusal("token_required", message);
}

const digest = (text: string) => createHash("sha256").update(text).digest();

function checkToken(request: FastifyRequest, reply: FastifyReply, token: string): void {
  const [, given = ""] = /^Bearer +(.*)$/i.exec(request.headers.authorization ?? "") ?? [];
  if (timingSafeEqual(digest(given), digest(token))) return;
  reply.header("www-authenticate", 'Bearer realm="quadmill"');
  throw new HttpError(401, "unauthorized", 'send the value of server.token as "Authorization: Bearer TOKEN"');
}

/** Stops DNS rebinding: a page whose domain points at 127.0.0.1 passes the origin check, but sends its own Host. */
function checkHost({ headers }: FastifyRequest): void {
  if (isLoopback((headers.host ?? "").replace(/:\d*$/, ""))) return;
  const message =
    "the Host header must name this machine's loopback; to be reached by another name, set server.token";
  throw new HttpError(403, "forbidden_host", message);
}

/** True for an allowed other origin, and false for our own. Throws for any other. */
function checkOrigin({ headers }: FastifyRequest, reply: FastifyReply, allowed: string[]): boolean {
  const { origin, host, "sec-fetch-site": site } = headers;
  reply.header("vary", "Origin");
  if (origin !== undefined && (allowed.includes(origin) || allowed.includes("*"))) {
    reply.header("access-control-allow-origin", origin);
    return true;
  }
  // Sec-Fetch-Site is preferred: an image or a link on another site sends no Origin, and a proxy may change the Host.
  const own =
    site === undefined
      ? origin === undefined || origin.replace(/^https?:\/\//, "") === host
      : site === "same-origin" || site === "none";
  if (own) return false;
  throw new HttpError(
    403,
    "forbidden_origin",
    "a page of another origin must be listed in server.cors_origins",
  );
}

/** Covers every route, those added later too, unless it is marked `config: { open: true }`. */
export function guardAccess(app: FastifyInstance, settings: () => Settings): void {
  app.addHook("onRequest", async (request, reply) => {
    reply.header("x-content-type-options", "nosniff").header("cache-control", "no-store");
    if (request.routeOptions.config.open) return;
    const { token, cors_origins } = settings();
    if (token === undefined) checkHost(request);
    const crossOrigin = checkOrigin(request, reply, cors_origins);
    if (crossOrigin && request.method === "OPTIONS") {
      // A browser's preflight never carries the token.
      return reply
        .code(204)
        .header("access-control-allow-methods", "GET, HEAD, POST")
        .header("access-control-allow-headers", "Accept, Authorization, Content-Type")
        .header("access-control-max-age", "600")
        .send();
    }
    if (token !== undefined) checkToken(request, reply, token);
  });
}
