import { afterAll, beforeAll, expect, test } from "vitest";
import { checkExposure } from "../../src/server/access.js";
import { serve } from "./serve.js";

const PAGE = "https://app.example.org";

let server;
beforeAll(async () => void (server = await serve({})));
afterAll(() => server.close());

const using = (settings) =>
  void Object.assign(server.config.server, { token: undefined, cors_origins: [] }, settings);
const status = async (headers) => (await server.ask("ASK {}", headers)).status;

test("only loopback may go without a token", () => {
  const check = (host, token?) => () => checkExposure({ host, token, port: 0, cors_origins: [] });
  for (const host of ["127.0.0.1", "127.1.2.3", "::1", "localhost"]) expect(check(host)).not.toThrow();
  for (const host of ["0.0.0.0", "::", "192.0.2.1", "localhost.example.org", "127.0.0.1.example.org"]) {
    expect(check(host)).toThrow(/server.token must be set/);
    expect(check(host, "secret")).not.toThrow();
  }
});

test.each([
  [{ host: "localhost:7879" }, 200],
  [{ host: "[::1]:7879" }, 200],
  [{ host: "example.org" }, 403],
  [{ host: "127.0.0.1.example.org:7879" }, 403],
  [{ host: "example.org", origin: "http://example.org", "sec-fetch-site": "same-origin" }, 403],
  [{ host: "localhost:7879", origin: "http://localhost:7879" }, 200],
  [{ host: "localhost:7879", origin: "http://localhost:3000" }, 403],
  [{ origin: PAGE }, 403],
  [{ origin: "null" }, 403],
  [{ "sec-fetch-site": "cross-site" }, 403],
  [{ "sec-fetch-site": "none" }, 200],
])("with no token, %j gets %i and no CORS header", async (headers, expected) => {
  using({});
  const answer = await server.ask("ASK {}", headers);
  expect([answer.status, answer.headers["access-control-allow-origin"]]).toEqual([expected, undefined]);
});

test("with a token, all but the health checks need it, and any Host will do", async () => {
  using({ token: "s3cret" });
  const refused = await server.ask("ASK {}");
  expect([refused.status, refused.headers["www-authenticate"]]).toEqual([401, 'Bearer realm="quadmill"']);
  expect(await status({ authorization: "Bearer s3cre" })).toBe(401);
  expect(await status({ authorization: "bearer s3cret", host: "graph.example.org" })).toBe(200);
  const paths = ["/healthz", "/readyz", "/sparql", "/other"];
  const answers = await Promise.all(paths.map((path) => server.send(path)));
  expect(answers.map((answer) => answer.status)).toEqual([200, 200, 401, 401]);
});

test("a listed origin passes its preflight without the token, and can read errors too", async () => {
  using({ token: "s3cret", cors_origins: [PAGE] });
  const preflight = (origin) => server.send("/sparql", { method: "OPTIONS", headers: { origin } });
  expect(await preflight(PAGE)).toMatchObject({
    status: 204,
    headers: {
      "access-control-allow-origin": PAGE,
      "access-control-allow-headers": expect.stringContaining("Authorization"),
    },
  });
  expect((await preflight("https://example.org")).status).toBe(403);
  const refused = await server.ask("ASK {}", { origin: PAGE });
  expect([refused.status, refused.headers["access-control-allow-origin"]]).toEqual([401, PAGE]);
  expect(await status({ origin: PAGE, "sec-fetch-site": "cross-site", authorization: "Bearer s3cret" })).toBe(
    200,
  );
});
