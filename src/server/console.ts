// Serves the console's own files. They contain no data, so they need no token. The page asks the user for it.
import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, extname, join } from "node:path";
import type { FastifyInstance } from "fastify";

/** Forbids inline code and other origins, in case a document's text ever gets into the page as HTML. */
const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
].join("; ");

const TYPES: Record<string, string> = {
  ".html": "text/html",
  ".js": "text/javascript",
  ".css": "text/css",
  ".svg": "image/svg+xml",
};

export function consoleRoutes(app: FastifyInstance): void {
  const folder = dirname(createRequire(import.meta.url).resolve("#dist/console/index.html"));
  // One route for each file, so that no request ever names a path on the disk.
  for (const name of readdirSync(folder)) {
    const body = readFileSync(join(folder, name));
    const etag = `"${createHash("sha256").update(body).digest("base64url")}"`;
    const headers = {
      "content-type": `${TYPES[extname(name)] ?? "text/plain"}; charset=utf-8`,
      "content-security-policy": POLICY,
      "referrer-policy": "same-origin",
      "cache-control": "no-cache",
      etag,
    };
    app.get(
      name === "index.html" ? "/" : `/console/${name}`,
      { config: { needs: "nothing" } },
      (request, reply) => {
        reply.headers(headers);
        return request.headers["if-none-match"] === etag ? reply.code(304).send() : reply.send(body);
      },
    );
  }
}
