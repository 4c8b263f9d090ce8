// Access control. Without a token the daemon trusts this machine's programs, but not web pages in its browser.
import { createHash, timingSafeEqual } from "node:crypto";
import { BlockList, isIP } from "node:net";
import type { FastifyInstance, FastifyReply, FastifyRequest } from "fastify";
import {
  grantsOf,
  PERMISSIONS,
  type Grant,
  type Permission,
  type ServerConfig,
} from "../config/server-schema.js";
import { Refusal } from "../errors.js";
import { HttpError } from "./http-error.js";

/**
 * What a route asks of its caller. Whatever comes from a file's bytes or from the history needs "download", since
 * both can hold text that was de-identified. The last two are only for a route that reveals nothing of the data.
 */
export type Need = Permission | "any token" | "nothing";

interface Caller {
  /** Of its token, if the daemon has any. */
  name?: string;
  can: readonly Permission[];
}

declare module "fastify" {
  interface FastifyContextConfig {
    needs?: Need;
  }
  interface FastifyRequest {
    caller: Caller;
  }
}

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

export function checkExposure(settings: ServerConfig): void {
  const { host } = settings;
  if (grantsOf(settings).length > 0 || isLoopback(host)) return;
  const message = `other machines could reach ${host}, so server.token must be set, or server.tokens; or listen on 127.0.0.1`;
  throw new Refusal("token_required", message);
}

const digest = (text: string) => createHash("sha256").update(text).digest();

function callerOf(request: FastifyRequest, reply: FastifyReply, grants: Grant[]): Caller {
  const [, given = ""] = /^Bearer +(.*)$/i.exec(request.headers.authorization ?? "") ?? [];
  const sent = digest(given);
  // All are compared, so that the time taken says nothing of which one matched.
  const [grant] = grants.filter(({ token }) => timingSafeEqual(sent, digest(token)));
  if (grant) return { name: grant.name, can: grant.can };
  reply.header("www-authenticate", 'Bearer realm="quadmill"');
  const message = 'send the value of server.token, or one of server.tokens, as "Authorization: Bearer TOKEN"';
  throw new HttpError(401, "unauthorized", message);
}

const ALLOWS: Record<Permission, string> = {
  read: "read the graph or its reports",
  download: "download files or see the history",
  run: "start runs",
};

/** For a route that needs more for some requests than it declares for all. */
export function demand(reply: FastifyReply, permission: Permission): void {
  const { name, can } = reply.request.caller;
  if (can.includes(permission)) return;
  reply.header(
    "www-authenticate",
    `Bearer realm="quadmill", error="insufficient_scope", scope="${permission}"`,
  );
  const cure = `use one that has "${permission}" in its "can", in server.tokens`;
  throw new HttpError(403, "forbidden", `the token "${name}" may not ${ALLOWS[permission]}; ${cure}`);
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

/** Covers every route that is added after it. One that does not say what it needs keeps the server from starting. */
export function guardAccess(app: FastifyInstance, settings: () => ServerConfig): void {
  app.decorateRequest("caller");
  app.addHook("onRoute", ({ url, config }) => {
    if (config?.needs === undefined) throw new Error(`the route ${url} must say what it needs`);
  });
  app.addHook("onRequest", async (request, reply) => {
    reply.header("x-content-type-options", "nosniff").header("cache-control", "no-store");
    request.caller = { can: [] };
    // Only the answer to an unknown path has no declaration.
    const { needs = "any token" } = request.routeOptions.config;
    if (needs === "nothing") return;
    const server = settings();
    const grants = grantsOf(server);
    if (grants.length === 0) checkHost(request);
    const crossOrigin = checkOrigin(request, reply, server.cors_origins);
    if (crossOrigin && request.method === "OPTIONS") {
      // A browser's preflight never carries the token.
      return reply
        .code(204)
        .header("access-control-allow-methods", "GET, HEAD, POST")
        .header("access-control-allow-headers", "Accept, Authorization, Content-Type")
        .header("access-control-max-age", "600")
        .send();
    }
    request.caller = grants.length > 0 ? callerOf(request, reply, grants) : { can: PERMISSIONS };
    if (needs !== "any token") demand(reply, needs);
  });
}
