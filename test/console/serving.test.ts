import Fastify from "fastify";
import { expect, test } from "vitest";
import { consoleRoutes } from "../../src/server/console.js";

const app = Fastify();
consoleRoutes(app);

test("the page may load and send nothing beyond its own origin, and run nothing inline", async () => {
  const { headers } = await app.inject("/");
  expect(headers["content-type"]).toBe("text/html; charset=utf-8");
  const policy = String(headers["content-security-policy"]).split("; ");
  expect(policy).toEqual(expect.arrayContaining(["default-src 'none'", "frame-ancestors 'none'"]));
  expect(new Set(policy.flatMap((rule) => rule.split(" ").slice(1)))).toEqual(new Set(["'none'", "'self'"]));
});

test("a browser that has a file is told so, and one that has an older file gets the new", async () => {
  const url = "/console/main.js";
  const { etag } = (await app.inject(url)).headers;
  expect((await app.inject({ url, headers: { "if-none-match": etag } })).statusCode).toBe(304);
  expect((await app.inject({ url, headers: { "if-none-match": '"older"' } })).statusCode).toBe(200);
});

test("the licences of the bundled packages ship with them, also of those inside the editor", async () => {
  const { body } = await app.inject("/console/licenses.txt");
  for (const name of ["preact", "@zazuko/yasqe", "codemirror"]) expect(body).toContain(`${name} (MIT)\n`);
  expect(body).toContain("Marijn Haverbeke");
});
