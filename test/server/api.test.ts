import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Validator } from "@seriousme/openapi-schema-validator";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { resolveConfig } from "../../src/config/load.js";
import { startDaemon } from "../../src/daemon/daemon.js";
import { open } from "../../src/library/open.js";
import { Spool } from "../../src/workspace/spool.js";
import { until } from "../cli/project.js";
import { writeFiles } from "../support/scratch.js";

const PAGE = '<b>"é" 100%\n.html';
const FILES = {
  "docs/a.txt": "The harbour opens at dawn.",
  "docs/sub/A copy.txt": "The harbour opens at dawn.",
  "docs/b.txt": "A harbour pilot boards each ship.",
  "docs/empty.txt": "",
  "docs/large.bin": randomBytes(3_000_000),
  [`docs/${PAGE}`]: "<html><script>alert(1)</script><p>Harbour dues.</p></html>",
  "flaky/1.txt": "one",
  "flaky/2.txt": "two",
  "flaky/3.txt": "three",
  "step.mjs": `import { existsSync } from "node:fs";
    export default { type: "picky", run() {
      if (!existsSync(new URL("mended", import.meta.url))) throw Object.assign(new Error("not yet"), { permanent: true });
    } };`,
};
const hash = (content) => createHash("sha256").update(content).digest("hex");
const contentOf = (name: string) => `${daemon.url}/api/files/${hash(FILES[name])}/content`;

let daemon, folder, document;

/** Every answer in this file is held to the OpenAPI document that the daemon serves. */
async function call(path: string, init: RequestInit = {}) {
  const response = await fetch(daemon.url + path, init);
  const body = await response.json();
  const template = Object.keys(document.paths).find((name) =>
    new RegExp(`^${name.replace(/\{\w+\}/g, "[^/]+")}(\\?|$)`).test(path),
  );
  const { responses } = document.paths[template][(init.method ?? "GET").toLowerCase()];
  const { schema } = (response.ok ? responses[response.status] : responses.default).content[
    "application/json"
  ];
  const whole = JSON.stringify({ ...schema, $defs: document.components.schemas });
  z.fromJSONSchema(JSON.parse(whole.replaceAll("components/schemas", "$defs"))).parse(body);
  return { status: response.status, body };
}
const get = async (path: string) => (await call(path)).body;

async function run(name: string, verb = "runs") {
  expect((await call(`/api/sources/${name}/${verb}`, { method: "POST" })).status).toBe(202);
  return until(async () => {
    const source = await get(`/api/sources/${name}`);
    return !source.running && !source.queued && source;
  });
}

async function pages(path: string, list: string) {
  const all = [await get(path)];
  while (all.at(-1).next) all.push(await get(`${path}&after=${all.at(-1).next}`));
  return all.map((page) => page[list]);
}

beforeAll(async () => {
  folder = mkdtempSync(join(tmpdir(), "quadmill-test-"));
  writeFiles(folder, FILES);
  vi.spyOn(process.stderr, "write").mockReturnValue(true);
  const sources = [
    {
      name: "docs",
      input_path: "docs",
      output_path: "archive",
      schedule: "0 0 29 2 *",
      timezone: "Asia/Tokyo",
    },
    { name: "flaky", input_path: "flaky", pipeline: "picky" },
    { name: "missing", input_path: "missing" },
  ];
  const pipelines = { picky: { steps: [{ id: "picky", type: "./step.mjs" }] } };
  const config = { data_dir: "data", server: { port: 0 }, processes: 1, keep_runs: 3, sources, pipelines };
  daemon = await startDaemon(() => resolveConfig(config, folder));
  document = await (await fetch(`${daemon.url}/api/openapi.json`)).json();
  // Asked before there is a ledger, which the reading process must then notice.
  expect(await get("/api/files")).toEqual({ files: [] });
  await Promise.all(sources.map(({ name }) => run(name)));
});
afterAll(async () => {
  await daemon.stop();
  vi.restoreAllMocks();
  rmSync(folder, { recursive: true, force: true });
});

test("the OpenAPI document is valid", async () => {
  const validator = new Validator();
  expect(await validator.validate(structuredClone(document))).toEqual({ valid: true });
  expect(validator.version).toBe("3.1");
});

test("sources have their counts, their next run, and why one could not start", async () => {
  expect((await get("/api/sources")).sources).toMatchObject([
    { objects: { present: 6 }, files: 5, failed: 0, next_run_at: expect.stringMatching(/-02-28T15:00:00/) },
    { failed: 3, last_run: { status: "partial" } },
    { last_error: { code: "folder_not_found" } },
  ]);
});

test("a file lists its quads, and each leads back to it", async () => {
  const sha256 = hash(FILES["docs/b.txt"]);
  const quads = (await pages(`/api/files/${sha256}/quads?limit=5`, "quads")).flat();
  const { step, ...quad } = quads.find(({ predicate }) => predicate.endsWith("/content"));
  expect([step, quad.object]).toEqual(["chunk", '"A harbour pilot boards each ship."']);
  expect(await get(`/api/assertions?${new URLSearchParams(quad)}`)).toEqual({
    assertions: [
      { by: "file", graph: quad.graph, file: `urn:sha256:${sha256}`, sha256, name: "b.txt", step },
    ],
  });
  expect((await call("/api/assertions?subject=no+iri")).status).toBe(400);
  expect((await call(`/api/files/${hash("unknown")}/quads`)).status).toBe(404);
});

test("files say whether they are current and what failed, and a text describes no resources", async () => {
  const [text, flaky] = [hash(FILES["docs/b.txt"]), hash("one")];
  expect((await get(`/api/file-states?sha256=${text},${hash("unknown")},${flaky}`)).files).toMatchObject([
    { sha256: text, state: "current", failures: [], unread: [] },
    { sha256: flaky, state: "current", failures: [{ step: "picky", message: "not yet" }] },
  ]);
  expect((await call("/api/file-states?sha256=12")).status).toBe(400);
  expect(await get(`/api/files/${text}/resources`)).toMatchObject({ total: 0, resources: [] });
  expect(await get("/api/store")).toEqual({ state: "current", remote: false });
});

test("a run has its pipeline's shape and each step's counts", async () => {
  const { runs } = await get("/api/runs?source=docs");
  const { steps, counts } = await get(`/api/runs/${runs[0].run_id.slice(0, 13)}`);
  expect(counts).toMatchObject({ ingested: 5, duplicates: 1 });
  expect(steps).toMatchObject({
    text: { role: "step", after: [] },
    chunk: { type: "chunk", after: ["text"] },
  });
  expect(steps.text.executed).toBeGreaterThanOrEqual(3);
});

test("files come in pages, and by source and key", async () => {
  const all = await pages("/api/files?limit=3&source=", "files");
  expect(all.map((page) => page.length)).toEqual([3, 3, 2]);
  expect(new Set(all.flat().map(({ sha256 }) => sha256)).size).toBe(8);
  expect((await get("/api/files?source=flaky&limit=3")).next).toBeUndefined();
  expect((await get("/api/files?key=%25")).files.map(({ name }) => name)).toEqual([PAGE]);

  const [file] = (await get("/api/files?source=docs&key=a+COPY")).files;
  expect(await get(`/api/files/${hash(FILES["docs/a.txt"])}`)).toEqual(file);
  expect(file.objects).toMatchObject([
    { source: "docs", key: "a.txt", archive_path: expect.stringContaining("archive") },
    { key: "sub/A copy.txt", path: expect.stringMatching(/docs\/sub\/A copy\.txt$/) },
  ]);
});

test("files can come in the order of their paths", async () => {
  const names = (await pages("/api/files?order=path&limit=3", "files")).flat().map(({ name }) => name);
  expect(names).toEqual([PAGE, "a.txt", "b.txt", "empty.txt", "large.bin", "1.txt", "2.txt", "3.txt"]);
  const { files } = await get("/api/files?order=path&source=docs&key=.TXT");
  expect(files.map(({ name }) => name)).toEqual(["a.txt", "b.txt", "empty.txt"]);
});

test.each(["-path", "size", "-size", "modified", "-modified"])("files come in pages by %s", async (order) => {
  const files = (await pages(`/api/files?order=${order}&limit=3`, "files")).flat();
  expect(files).toEqual((await get(`/api/files?order=${order}`)).files);
  const rankOf = ({ size, listed }) =>
    order.endsWith("size") ? size : order.endsWith("path") ? listed.source : listed.modified_at;
  const ranks = files.map(rankOf);
  const ascending = ranks.toSorted((a, b) => Number(a > b) - Number(a < b));
  expect(ranks).toEqual(order.startsWith("-") ? ascending.reverse() : ascending);
  expect(files).toHaveLength(8);
});

test("a run's changes, failures and unread files are filtered, ordered and paged", async () => {
  const keys = async (path: string, list: string) => (await pages(path, list)).flat().map(({ key }) => key);
  const [{ run_id, changes }] = (await get("/api/runs?source=docs")).runs;
  expect(changes).toEqual({ added: 6, changed: 0, removed: 0 });
  const path = `/api/runs/${run_id}/changes`;
  expect(await keys(`${path}?key=.TXT&order=-key&limit=3`, "changes")).toEqual([
    "sub/A copy.txt",
    "empty.txt",
    "b.txt",
    "a.txt",
  ]);
  expect(await keys(`${path}?key=%22E%CC%81`, "changes")).toEqual([PAGE]);
  expect(await keys(`${path}?change=removed`, "changes")).toEqual([]);
  expect((await get(`/api/runs/${run_id}/facts`)).code).toBe("no_history");
  expect(await keys("/api/failures?order=-key&limit=1", "failures")).toEqual(["3.txt", "2.txt", "1.txt"]);
  expect(await keys("/api/failures?key=2", "failures")).toEqual(["2.txt"]);
  expect(await keys("/api/unread?key=LARGE", "unread")).toEqual(["large.bin"]);
});

test("search comes in pages, and takes any text", async () => {
  const { hits } = await get("/api/search?q=harbour");
  expect(hits.map(({ name }) => name).sort()).toEqual([PAGE, "a.txt", "b.txt"]);
  expect(await pages("/api/search?q=harbour&limit=2", "hits")).toEqual([hits.slice(0, 2), hits.slice(2)]);
  expect(await get("/api/search?q=%22(*+NEAR")).toEqual({ hits: [] });
  expect(await get("/api/search?q=harbour&graph=urn:other")).toEqual({ hits: [] });
});

test("/metrics has each source's last success, the backlog and the steps' times", async () => {
  const response = await fetch(`${daemon.url}/metrics`);
  expect(response.headers.get("content-type")).toMatch(/^text\/plain; version=0\.0\.4/);
  const lines = (await response.text()).split("\n").filter((line) => line.startsWith("quadmill_"));
  const values = Object.fromEntries(
    lines.map((line) => [line.slice(9).split(" ")[0], Number(line.split(" ")[1])]),
  );
  expect(values).toMatchObject({
    store_backlog: 0,
    'last_success_timestamp_seconds{source="docs"}':
      Date.parse((await get("/api/sources/docs")).last_success_at) / 1000,
    'last_success_timestamp_seconds{source="flaky"}': 0,
    'failed_objects{source="flaky"}': 3,
    'runs_total{source="missing",status="failed"}': 1,
    'runs_total{source="docs",status="failed"}': 0,
    'step_files_total{source="flaky",step="picky",outcome="failed"}': 3,
  });
  expect(values['step_seconds_total{source="docs",step="text"}']).toBeGreaterThan(0);
});

test("an attempt that cannot start is on one page of the runs, however often it is repeated", async () => {
  await run("missing");
  for (const order of ["started", "-started"]) {
    const attempts = (await pages(`/api/runs?order=${order}&limit=1`, "attempts")).flat().filter(Boolean);
    expect(attempts).toMatchObject([{ source: "missing", code: "folder_not_found", times: 2 }]);
  }
  expect(await get("/api/runs?status=partial")).toEqual({
    runs: [expect.objectContaining({ source: "flaky" })],
  });
});

test("failures come in pages, outlast a run, and go with a retry; old runs are dropped", async () => {
  const failures = await pages("/api/failures?limit=2", "failures");
  expect(failures.map((page) => page.length)).toEqual([2, 1]);
  expect(
    failures
      .flat()
      .map(({ key }) => key)
      .sort(),
  ).toEqual(["1.txt", "2.txt", "3.txt"]);
  expect(failures[0][0]).toMatchObject({ source: "flaky", step: "picky", message: "not yet" });

  writeFiles(folder, { mended: "" });
  expect((await run("flaky")).failed).toBe(3);
  expect((await run("flaky", "retry")).failed).toBe(0);
  expect(await get("/api/failures")).toEqual({ failures: [] });

  await run("flaky");
  await run("flaky");
  // Of the five, only the second is both old and idle.
  const runs = await pages("/api/runs?source=flaky&limit=3", "runs");
  expect(runs.map((page) => page.map(({ steps }) => steps.picky.executed))).toEqual([[0, 0, 3], [0]]);
  expect(runs[1][0].counts.ingested).toBe(3);
});

test.each([
  ["application/json", ""],
  ["application/json", '{"Records": []}'],
  ["text/plain", "x".repeat(2_000_000)],
])("a webhook may send %s (%#)", async (type, body) => {
  const init = { method: "POST", headers: { "content-type": type }, body };
  expect(await call("/api/sources/missing/runs", init)).toMatchObject({
    status: 202,
    body: { source: "missing" },
  });
});

test.each([
  ["GET", "/api/sources/other", 404, "unknown_source"],
  ["POST", "/api/sources/other/runs", 404, "unknown_source"],
  ["POST", "/api/sources/other-0123abcd/retry", 404, "unknown_source"],
  ["POST", "/api/sources/docs/removals?objects=3", 409, "removals_changed"],
  ["GET", "/api/failures?source=other", 404, "unknown_source"],
  ["GET", "/api/sources/100%", 400, "bad_request"],
  ["GET", "/api/runs/zz", 404, "unknown_run"],
  ["GET", `/api/files/${"0".repeat(64)}/content`, 404, "unknown_file"],
  ["GET", "/api/files/a.txt/content", 400, "bad_request"],
  ["GET", "/api/files?limit=1001", 400, "bad_request"],
  ["GET", "/api/files?after=1", 400, "bad_request"],
  ["GET", "/api/runs?after=-1", 400, "bad_request"],
  ["GET", "/api/runs?sorce=docs", 400, "bad_request"],
  ["GET", "/api/search", 400, "bad_request"],
])("%s %s is answered with %i", async (method, path, status, code) => {
  expect(await call(path, { method })).toMatchObject({ status, body: { code } });
});

test("a page of another origin cannot start a run", async () => {
  const init = { method: "POST", headers: { origin: "https://example.org" } };
  expect((await call("/api/sources/docs/runs", init)).status).toBe(403);
  expect(await get("/api/sources/docs")).toMatchObject({ running: false, queued: false });
});

describe("a file's bytes", () => {
  test("are a download, whatever the file's type and name", async () => {
    const response = await fetch(contentOf(`docs/${PAGE}`));
    expect(await response.text()).toBe(FILES[`docs/${PAGE}`]);
    expect(Object.fromEntries(response.headers)).toMatchObject({
      "content-type": "application/octet-stream",
      "content-disposition": `attachment; filename="_b____ 100__.html"; filename*=UTF-8''%3Cb%3E%22%C3%A9%22%20100%25%0A.html`,
      "x-content-type-options": "nosniff",
    });
    const empty = await fetch(contentOf("docs/empty.txt"));
    expect([empty.status, await empty.text()]).toEqual([200, ""]);
  });

  test("leave nothing in the spool, even if they are not read", async () => {
    const url = contentOf("docs/large.bin");
    expect(hash(await (await fetch(url)).bytes())).toBe(hash(FILES["docs/large.bin"]));
    expect((await fetch(url, { method: "HEAD" })).headers.get("content-length")).toBe("3000000");
    await (await fetch(url)).body.cancel();
    const spooled = () =>
      readdirSync(join(folder, "data/tmp"), { recursive: true }).filter((name) => /\/[\w-]{36}$/.test(name));
    await expect.poll(spooled, { timeout: 30_000 }).toEqual([]);
  });

  test("are checked as they pass if the spool has no room, and wrong ones end short", async () => {
    const full = vi.spyOn(Spool.prototype, "reserve").mockResolvedValue(undefined);
    onTestFinished(() => full.mockRestore());
    const url = contentOf("docs/large.bin");
    expect(hash(await (await fetch(url)).bytes())).toBe(hash(FILES["docs/large.bin"]));
    writeFiles(folder, { "docs/large.bin": randomBytes(3_000_000) });
    await expect((await fetch(url)).bytes()).rejects.toThrow("terminated");
  });

  test("come from the archive once the source has others, and from nowhere that has the wrong ones", async () => {
    const name = "docs/b.txt";
    const forged = FILES[name].toUpperCase();
    writeFiles(folder, { [name]: forged });
    expect(await (await fetch(contentOf(name))).text()).toBe(FILES[name]);

    writeFiles(folder, { [`archive/b.${hash(FILES[name]).slice(0, 16)}.txt`]: forged });
    const refused = await fetch(contentOf(name));
    expect([refused.status, (await refused.json()).code]).toEqual([410, "content_unavailable"]);
  });

  test("come from the archive while the source is unmounted", async () => {
    rmSync(join(folder, "docs"), { recursive: true });
    expect(await (await fetch(contentOf("docs/a.txt"))).text()).toBe(FILES["docs/a.txt"]);
  });
});

test("a source that is not configured runs only if the ledger has all that it needs", async () => {
  const site = createServer((_, response) => response.setHeader("content-type", "text/plain").end("A page."));
  await once(site.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void site.close());
  writeFiles(folder, { "scans/Søren.txt": "Scanned.", "loose/a.txt": "Loose." });
  writeFiles(folder, { "scans/copy.bin": FILES["docs/large.bin"] });
  const sources = [{ name: "scans-20261231", input_path: "scans" }];
  const quadmill = await open(resolveConfig({ data_dir: "data", sources }, folder));
  const names = [];
  for (const choice of [
    { source: "scans-20261231" },
    { input_path: `http://127.0.0.1:${(site.address() as AddressInfo).port}/a.txt?token=s3cret` },
    { input_path: join(folder, "loose") },
  ])
    names.push((await quadmill.ingest({ ...choice, pipeline: "none", settle: "0s" })).source);
  await quadmill.close();

  for (const [index, why] of [/not in the configuration/, /was not stored/].entries()) {
    const path = `/api/sources/${names[index]}`;
    expect(await get(path)).toMatchObject({ runnable: false, not_runnable: expect.stringMatching(why) });
    for (const verb of ["runs", "retry"])
      expect((await call(`${path}/${verb}`, { method: "POST" })).status).toBe(404);
  }
  expect(await run(names[2])).toMatchObject({ runnable: true, last_run: { status: "succeeded" } });
  expect((await get("/api/files?key=soren&order=path")).files).toMatchObject([
    { listed: { key: "Søren.txt" } },
  ]);
  // No step of "docs" reads this file, which is no matter for another source's copy.
  const statesIn = async (source: string) =>
    (await get(`/api/files?source=${source}&key=.bin&order=path`)).files.map(({ listed }) => listed.states);
  expect([await statesIn("docs"), await statesIn(names[0])]).toEqual([[["unread"]], [[]]]);
});
