import { createHash } from "node:crypto";
import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import Fastify from "fastify";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { resolveConfig } from "../../src/config/load.js";
import { queryDaemon } from "../../src/daemon/client.js";
import { startDaemon } from "../../src/daemon/daemon.js";
import { open } from "../../src/library/open.js";
import { checkExposure, guardAccess } from "../../src/server/access.js";
import { writeFiles } from "../support/scratch.js";

const SECRET = "jane.doe@example.org";
const TEXT = `Write to ${SECRET} about the harbour.`;
const SHA256 = createHash("sha256").update(TEXT).digest("hex");
const EVERYTHING = "SELECT * { { ?s ?p ?o } UNION { GRAPH ?g { ?s ?p ?o } } }";

const subsets = ["read", "download", "run"].reduce(
  (all, one) => all.flatMap((can) => [can, [...can, one]]),
  [[]],
);
const TOKENS = subsets.map((can, index) => ({
  name: can.join("+") || "idle",
  token: `s3cret-${index}`,
  can,
}));
const tokenOf = (name: string) => TOKENS.find((token) => token.name === name).token;

const routes: { method: string; url: string; needs: string }[] = [];
let folder, daemon, server, firstRun, document, stderr;

const configWith = (settings, deidentify = true) => {
  const clean = deidentify
    ? [{ id: "clean", type: "deidentify", after: ["text"], params: { method: "rules" } }]
    : [];
  const steps = [
    { id: "text", type: "text" },
    ...clean,
    { id: "chunk", type: "chunk", after: [deidentify ? "clean" : "text"] },
  ];
  const sources = [{ name: "docs", input_path: "docs", pipeline: "own" }];
  return resolveConfig(
    {
      data_dir: "data",
      history: "1d",
      sources,
      pipelines: { own: { steps } },
      server: { port: 0, ...settings },
    },
    folder,
  );
};

// A file is ingested as it is and then de-identified, so its bytes and the history have what the graph has not.
beforeAll(async () => {
  folder = mkdtempSync(join(tmpdir(), "quadmill-test-"));
  writeFiles(folder, { "docs/letter.txt": TEXT });
  for (const deidentify of [false, true]) {
    const quadmill = await open(configWith({}, deidentify));
    const { run_id } = await quadmill.ingest({ source: "docs" });
    firstRun ??= run_id;
    await quadmill.close();
  }
  stderr = vi.spyOn(process.stderr, "write").mockReturnValue(true);
  const listRoutes = ({ fastify }) =>
    fastify.addHook("onRoute", ({ method, url, config }) => {
      for (const one of [method].flat()) routes.push({ method: one, url, needs: config.needs });
    });
  subscribe("fastify.initialization", listRoutes);
  server = { token: "s3cret-all", tokens: TOKENS };
  daemon = await startDaemon(() => configWith(server), { debug: true });
  unsubscribe("fastify.initialization", listRoutes);
  document = await (await send("/api", "s3cret-all")).json();
});
afterAll(async () => {
  await daemon?.stop();
  stderr?.mockRestore();
  rmSync(folder, { recursive: true, force: true });
});

const send = (path: string, token?: string, init: RequestInit = {}) =>
  fetch(daemon.url + path, { ...init, headers: token ? { authorization: `Bearer ${token}` } : {} });

/** Requests of a route that are meant to succeed: with its usual parameters, and with each that could reach the past. */
function requestsOf(url: string): string[] {
  const file = `urn:sha256:${SHA256}`;
  const values = {
    name: "docs",
    id: firstRun,
    sha256: SHA256,
    q: "harbour",
    subject: file,
    iri: file,
    query: EVERYTHING,
  };
  const path = url.replace(/:(\w+)/g, (_, name) => values[name]);
  const parameters =
    url === "/sparql"
      ? [{ name: "query" }, { name: "at" }]
      : (document.paths[url.replace(/:(\w+)/g, "{$1}")]?.get?.parameters.filter(
          (one) => one.in === "query",
        ) ?? []);
  const usual = parameters
    .filter(({ name, required }) => required || ["q", "query"].includes(name))
    .map(({ name }) => [name, values[name] ?? "harbour"]);
  const others = parameters.flatMap(({ name, schema }) =>
    ["at", "since", "until", "run"].includes(name)
      ? [[name, firstRun]]
      : (schema?.enum ?? []).map((value) => [name, value]),
  );
  return [usual, ...others.map((other) => [...usual, other])].map(
    (query) => `${path}?${new URLSearchParams(query)}`,
  );
}

test("every route lets in exactly the tokens that have what it needs", async () => {
  const callers = [
    { can: undefined },
    { token: "wrong" },
    { token: "s3cret-all", can: subsets.at(-1) },
    ...TOKENS,
  ];
  const verdicts = { 401: "unknown", 403: "forbidden" };
  // Fetch cannot send TRACE.
  for (const { method, url, needs } of routes.filter(({ method }) => method !== "TRACE")) {
    // A source that is not there is refused after the token is checked, and starts no run.
    const path = requestsOf(url)[0].replace("/docs/", "/other/");
    const answers = await Promise.all(callers.map(({ token }) => send(path, token, { method })));
    await Promise.all(answers.map((answer) => answer.arrayBuffer()));
    const expected = callers.map(({ can }) => {
      if (needs === "nothing") return "let in";
      return !can ? "unknown" : needs === "any token" || can.includes(needs) ? "let in" : "forbidden";
    });
    expect(
      answers.map(({ status }) => verdicts[status] ?? "let in"),
      `${method} ${url}`,
    ).toEqual(expected);
  }
});

test("confirming a mass removal needs read as well as run", async () => {
  const statusFor = async (name: string) =>
    (await send("/api/sources/docs/removals?objects=1", tokenOf(name), { method: "POST" })).status;
  expect(await Promise.all(["run", "read", "read+run"].map(statusFor))).toEqual([403, 403, 409]);
});

test("whatever changes something needs run, and only routes without data need less than read", () => {
  const urls = (chosen) => [...new Set(routes.filter(chosen).map(({ url }) => url))];
  expect(urls(({ method, needs }) => !["GET", "HEAD"].includes(method) && needs !== "run")).toEqual([
    "/sparql",
  ]);
  expect(urls(({ needs, url }) => needs === "nothing" && !url.startsWith("/console/")).sort()).toEqual([
    "/",
    "/healthz",
    "/readyz",
  ]);
  expect(urls(({ needs }) => needs === "any token").sort()).toEqual([
    "/api",
    "/api/access",
    "/api/openapi.json",
  ]);
  const app = Fastify();
  guardAccess(app, () => server);
  expect(() => app.get("/new", () => "")).toThrow("the route /new must say what it needs");
});

test("no route shows de-identified text to a token that may not download", async () => {
  const paths = routes.filter(({ method }) => method === "GET").flatMap(({ url }) => requestsOf(url));
  const showing = async (token: string) => {
    const bodies = await Promise.all(paths.map(async (path) => (await send(path, token)).text()));
    return paths.filter((_, index) => bodies[index].includes(SECRET)).map((path) => path.replace(/\?.*/, ""));
  };
  expect(await showing(tokenOf("read+download"))).toEqual(
    expect.arrayContaining(["/sparql", "/api/changes", `/api/files/${SHA256}/content`]),
  );
  expect(await showing(tokenOf("read+run"))).toEqual([]);

  const body = new URLSearchParams({ query: EVERYTHING, at: firstRun });
  const posted = await send("/sparql", tokenOf("read"), { method: "POST", body });
  expect([posted.status, await posted.json()]).toEqual([
    403,
    { code: "forbidden", message: expect.stringMatching(/token "read" may not .* history; .*"download"/) },
  ]);
});

test("a command asks the daemon with a token that may read, and otherwise answers by itself", async () => {
  const request = {
    sparql: "ASK {}",
    resultsType: "application/sparql-results+json",
    graphType: "text/turtle",
  };
  expect((await queryDaemon(configWith({ tokens: TOKENS }), request)).body).toContain("true");
  const outdated = [{ name: "run", token: tokenOf("run"), can: ["read"] }];
  expect(await queryDaemon(configWith({ tokens: outdated }), request)).toBeUndefined();
});

test("tokens must differ, a mistake never quotes one, and any of them lets the daemon leave loopback", () => {
  const one = { name: "a", token: "s3cret", can: ["read"] };
  const refusal = (settings) => {
    try {
      configWith(settings);
    } catch (error) {
      expect(error.message).not.toContain("s3cret");
      return error.message;
    }
  };
  expect(refusal({ token: "s3cret", tokens: [one] })).toMatch(/tokens\[0\].token: it equals server.token/);
  expect(refusal({ tokens: [one, one] })).toMatch(/another token has this name\n.*has the same token/);
  expect(refusal({ tokens: [{ ...one, can: ["write"] }] })).toMatch(/expected "read" or "download" or "run"/);
  expect(() => checkExposure(configWith({ host: "0.0.0.0", tokens: [one] }).server)).not.toThrow();
  expect(refusal({ tokens: [] })).toMatch(/tokens: .*To revoke the last one/);
  expect(() => checkExposure(configWith({ host: "0.0.0.0" }).server)).toThrow("must be set");
});

test("a reload revokes and changes tokens, and the log has their names only", async () => {
  server = { tokens: [{ name: "analyst", token: tokenOf("run"), can: ["read"] }] };
  await daemon.reload();
  expect((await send("/api/access", "s3cret-all")).status).toBe(401);
  expect(await (await send("/api/access", tokenOf("run"))).json()).toMatchObject({
    name: "analyst",
    can: ["read"],
  });
  const log = stderr.mock.calls.join("");
  expect(log).toContain('"token_name":"read+run"');
  expect(log).not.toContain("s3cret");
});
