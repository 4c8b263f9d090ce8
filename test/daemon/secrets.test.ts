import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { project, until } from "../cli/project.js";
import { spawnDaemon } from "../support/cli.js";

const STEP = `export default { type: "leaky", secrets: ["key"], run({ params }) {
  throw Object.assign(new Error("the key " + params.key + " was refused"), { permanent: true });
} };`;

test("no secret is in any answer or in the log, although the bucket, the store and a step all fail", async () => {
  const refuser = createServer((_, response) => response.writeHead(403).end()).listen(0, "127.0.0.1");
  await once(refuser, "listening");
  onTestFinished(() => void refuser.close());
  const endpoint = `http://127.0.0.1:${refuser.address().port}`;
  const { cwd } = project(
    [
      { name: "in", pipeline: "leaky" },
      { name: "bucket", input_path: "s3://lake/in/" },
    ],
    { "in/a.txt": "a", "leaky.mjs": STEP },
    {
      server: { token: "SECRET-token" },
      s3: {
        endpoint,
        region: "x",
        access_key_id: "id",
        secret_access_key: "SECRET-s3",
        session_token: "SECRET-session",
      },
      store: {
        query_url: `${endpoint}/q?key=SECRET-url`,
        update_url: `${endpoint}/u`,
        username: "u",
        password: "SECRET-store",
      },
      pipelines: { leaky: { steps: [{ id: "leaky", type: "./leaky.mjs", params: { key: "SECRET-step" } }] } },
    },
  );
  const daemon = await spawnDaemon(["--debug"], { cwd });
  const headers = { authorization: "Bearer SECRET-token" };
  const send = async (path: string, method = "GET") =>
    (await fetch(daemon.url + path, { method, headers })).text();
  for (const name of ["in", "bucket"]) await send(`/api/sources/${name}/runs`, "POST");
  await until(
    () => daemon.logs().filter(({ source, run_id, code }) => source && (run_id || code)).length === 2,
  );

  const [run] = JSON.parse(await send("/api/runs")).runs;
  const paths = [
    "/api/sources",
    "/api/runs",
    `/api/runs/${run.run_id}`,
    "/api/failures",
    "/api/files",
    "/api",
    "/metrics",
    "/sparql?query=ASK{}",
  ];
  const said = (await Promise.all(paths.map((path) => send(path)))).join() + daemon.output.stderr;
  for (const cause of ["was refused", "store_denied", "last_error"]) expect(said).toContain(cause);
  expect(said).toMatch(/^quadmill_store_backlog [1-9]/m);
  expect(said.match(/.{0,80}SECRET.{0,20}/g)).toBeNull();
  for (const path of paths) expect((await fetch(daemon.url + path)).status, path).toBe(401);

  const service = new URLSearchParams({ query: `ASK { SERVICE <${endpoint}> { ?s ?p ?o } }` });
  expect(JSON.parse(await send(`/sparql?${service}`)).code).toBe("service_refused");
});
