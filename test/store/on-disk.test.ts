import { chmodSync, cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { connect } from "node:net";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { databaseIn, readCheckpoint } from "../../src/store/disk/folder.js";
import { quadmill, spawnDaemon } from "../support/cli.js";
import { ledgerSource } from "../support/ledger.js";
import { describeWith } from "../support/needs.js";
import { scratch, writeFiles } from "../support/scratch.js";
import { collect, failure, GRAPH, JSON_RESULTS, many, open, SAID, says, signal } from "./fixture.js";
import { anyQuery, dataset, EASILY_MISREAD, variedLedger } from "./varied-queries.js";

const ON_DISK = { store: { on_disk: true } };
const RUNAWAY = "SELECT (COUNT(*) AS ?n) { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i . ?j ?k ?l }";
const PAIRS = {
  sparql: "SELECT * { ?a <urn:ex:says> ?b . ?c <urn:ex:says> ?d . ?a ?p ?b . ?c ?q ?d }",
  resultsType: "text/csv",
  graphType: "text/turtle",
};
const NAMES = ["query", "--format", "csv", "SELECT ?name { ?file doc:name ?name } ORDER BY ?name"];

const folderOf = (dataDir: string) => readCheckpoint(dataDir).folder;
const portOf = (dataDir: string) =>
  JSON.parse(readFileSync(join(folderOf(dataDir), "address.json"), "utf8")).port;
const listens = (port: number) =>
  new Promise((resolve) => {
    const socket = connect(port, "127.0.0.1", () => (socket.destroy(), resolve(true)));
    socket.on("error", () => resolve(false));
  });

async function setUp(statements = [says("one")], more = {}) {
  const dataDir = scratch();
  const source = ledgerSource(dataDir);
  await source.put("a", statements);
  return { dataDir, source, ...open(dataDir, { ...ON_DISK, ...more }) };
}

function commandProject(store = "{ on_disk: true }") {
  const cwd = scratch();
  const config = `store: ${store}\nsources: [{ name: in, input_path: in, pipeline: none, settle: 0 }]\n`;
  writeFiles(cwd, { "quadmill.yaml": config, "in/a.txt": "a" });
  return { cwd, dataDir: join(cwd, ".quadmill"), run: (...args) => quadmill(args, { cwd }) };
}

describeWith(["oxigraph"], "the store on disk", () => {
  test("it answers as the embedded store does, after a fill and after changes", async () => {
    const { dataDir, first, second } = await variedLedger();
    const stores = [open(dataDir, ON_DISK), open(dataDir)];
    let withRows = 0;
    async function compare(sparql: string, graphs = {}) {
      const request = { resultsType: "text/tab-separated-values", ...graphs };
      const answers = await Promise.all(stores.map(({ query }) => query(sparql, request)));
      const [actual, expected] = answers.map(({ body }) => body.split("\n").sort());
      expect(actual, sparql).toEqual(expected);
      if (expected.length > 2) withRows++;
    }
    for (const seed of [1, 2]) {
      for (const sparql of EASILY_MISREAD) await compare(sparql);
      await fc.assert(fc.asyncProperty(anyQuery, dataset, compare), { seed, numRuns: 200 });
      // One triple leaves one of its graphs, another its last, and one graph goes.
      second.remove("two.txt");
      await first.put(
        "one.txt",
        ["<urn:a> <urn:p> <urn:b>\turn:g:named", "<urn:b> <urn:q> <urn:a>"],
        "one more",
      );
      await second.put("two.txt", ["<urn:b> <urn:q> <urn:a>"]);
    }
    expect(withRows).toBeGreaterThan(100);
  });

  test("a query sees a commit that nothing published, with no second fill", async () => {
    const { dataDir, source, column } = await setUp();
    expect(await column(SAID)).toEqual(["one"]);
    const filled = folderOf(dataDir);
    await source.put("a", [says("two")]);
    expect(await column(SAID)).toEqual(["two"]);
    expect(folderOf(dataDir)).toBe(filled);
  });

  test.each([
    ["removed", (folder) => rmSync(join(folder, ".."), { recursive: true })],
    ["left without its checkpoint", (folder) => rmSync(join(folder, "../checkpoint.json"))],
    ["left without its database", (folder) => rmSync(databaseIn(folder), { recursive: true })],
  ])("it is made again if it is %s while it runs", async (_, harm) => {
    const { dataDir, column } = await setUp();
    await column(SAID);
    const port = portOf(dataDir);
    harm(folderOf(dataDir));
    expect(await column(SAID)).toEqual(["one"]);
    await expect.poll(() => listens(port)).toBe(false);
  });

  test("it is made again if its files are damaged", async () => {
    const { dataDir, publish, column } = await setUp();
    await publish();
    const database = databaseIn(folderOf(dataDir));
    const tables = readdirSync(database).filter((name) => name.endsWith(".sst"));
    expect(tables).not.toEqual([]);
    for (const name of tables) writeFileSync(join(database, name), "damaged");
    expect(await column(SAID)).toEqual(["one"]);
  });

  test("a store from later than a restored ledger keeps nothing of that time", async () => {
    const { dataDir, source, column, store } = await setUp();
    const restored = scratch();
    source.ledger.db.run("VACUUM INTO ?", join(restored, "ledger.sqlite"));
    await source.put("b", [says("later")]);
    expect(await column(SAID)).toEqual(["later", "one"]);
    await store.close();
    cpSync(join(dataDir, "store"), join(restored, "store"), { recursive: true });
    await ledgerSource(restored).put("c", [says("instead")]);
    expect(await open(restored, ON_DISK).column(SAID)).toEqual(["instead", "one"]);
  });

  test("what another program wrote is a difference, until it is filled again", async () => {
    const { dataDir, store, column, differences } = await setUp();
    await column(SAID);
    await fetch(`http://127.0.0.1:${portOf(dataDir)}/update`, {
      method: "POST",
      headers: { "content-type": "application/sparql-update" },
      body: `INSERT DATA { GRAPH <${GRAPH}> { ${says("theirs")} } }`,
    });
    expect((await differences()).map(({ kind }) => kind)).toEqual(["leftover"]);
    await store.refill(signal);
    expect(await differences()).toEqual([]);
  });

  test("no query makes it call another server", async () => {
    const { query, column } = await setUp();
    let calls = 0;
    const other = createServer((_, response) => (calls++, response.end())).listen(0, "127.0.0.1");
    onTestFinished(() => void other.close());
    await new Promise((resolve) => other.once("listening", resolve));
    const url = `<http://127.0.0.1:${other.address().port}/>`;
    for (const clause of [`SERVICE ${url}`, `service#\nsilent${url}`, `VALUES ?u { ${url} } SERVICE?u`])
      await expect(query(`ASK { ${clause} {} }`)).rejects.toMatchObject(failure("service_refused"));
    await expect(query(`LOAD ${url}`)).rejects.toMatchObject(failure("update_refused"));
    expect(await column(`SELECT ?s FROM ${url} { ?s ?p ?o }`)).toEqual([]);
    expect(calls).toBe(0);
  });

  test("a short query passes a runaway, which is then ended", async () => {
    const { dataDir, query, column } = await setUp(many(500));
    await column(SAID);
    const port = portOf(dataDir);
    const sender = new AbortController();
    const runaway = query(RUNAWAY, { signal: sender.signal }).catch((error) => error);
    expect(await column(SAID)).toHaveLength(500);
    sender.abort(new Error("left"));
    expect((await runaway).message).toBe("left");
    await expect.poll(() => listens(port), { timeout: 10_000 }).toBe(false);
    expect(await column(SAID)).toHaveLength(500);
  });

  test("a runaway is ended although other queries never leave the server idle", async () => {
    const { dataDir, query, column } = await setUp(many(500));
    await column(SAID);
    const port = portOf(dataDir);
    let busy = true;
    const traffic = [1, 2, 3, 4].map(async () => {
      while (busy) expect(await column(SAID)).toHaveLength(500);
    });
    await expect(query(RUNAWAY, { signal: AbortSignal.timeout(300) })).rejects.toThrow();
    await expect
      .poll(() => listens(port), { timeout: 20_000 })
      .toBe(false)
      .finally(() => (busy = false));
    await Promise.all(traffic);
  });

  test("a stream outlasts answers that others leave unread, and its server's owner waits for it", async () => {
    const { dataDir, store, column } = await setUp(many(500));
    await column(SAID);
    const download = await open(dataDir, ON_DISK).store.stream(PAIRS);
    for (let n = 0; n < 20; n++) await (await store.stream(PAIRS)).rest.return();
    const closing = store.close().then(() => "closed");
    expect(await Promise.race([closing, setTimeout(1500, "waiting")])).toBe("waiting");
    const text = download.first + (await collect(download.rest)).join("");
    expect(text.trimEnd().split("\n")).toHaveLength(500 * 500 + 1);
    expect(await closing).toBe("closed");
  });

  test("a stream with no end has the time limit", async () => {
    const { store } = await setUp(many(500), { query: { timeout: "1s" } });
    const sparql = "SELECT * { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i . ?j ?k ?l }";
    const read = async ({ rest }) => {
      while (!(await rest.next()).done);
    };
    await expect(store.stream({ ...PAIRS, sparql }).then(read)).rejects.toMatchObject(
      failure("query_timeout"),
    );
  });

  test("an answer over max_result_size is streamed, up to max_stream_size", async () => {
    const lines = Array.from({ length: 300 }, (_, n) => says(`${n} ${"é".repeat(5000)}`));
    const { dataDir, store, query } = await setUp(lines, { query: { max_result_size: "100KB" } });
    const request = { sparql: SAID, resultsType: JSON_RESULTS, graphType: "text/turtle" };
    const read = async ({ first, rest }) => JSON.parse(first + (await collect(rest)).join(""));
    await expect(query(SAID)).rejects.toMatchObject(failure("result_too_large"));
    expect((await store.stream(request).then(read)).results.bindings).toHaveLength(300);
    const limited = open(dataDir, { ...ON_DISK, query: { max_stream_size: "2MB" } }).store;
    await expect(limited.stream(request).then(read)).rejects.toMatchObject(
      failure("result_too_large", /max_stream_size/),
    );
  });

  test("two users share one server, and the second goes on when the first ends", async () => {
    const { dataDir, store, column } = await setUp();
    const second = open(dataDir, ON_DISK);
    await column(SAID);
    const port = portOf(dataDir);
    expect(await second.column(SAID)).toEqual(["one"]);
    expect(portOf(dataDir)).toBe(port);
    await store.close();
    expect(await listens(port)).toBe(false);
    expect(await second.column(SAID)).toEqual(["one"]);
  });

  test("commands fill it, query it side by side and verify it", async () => {
    const { cwd, run } = commandProject();
    expect((await run("ingest")).code).toBe(0);
    writeFiles(cwd, { "in/b.txt": "b" });
    expect((await run("ingest")).code).toBe(0);
    for (const ended of await Promise.all([1, 2, 3].map(() => run(...NAMES))))
      expect(ended).toMatchObject({ code: 0, stdout: "name\r\na.txt\r\nb.txt\r\n", stderr: "" });
    expect((await run("verify")).code).toBe(0);
    expect(JSON.parse((await run("status", "--json")).stdout).store.state).toBe("current");
  });

  test("its server ends with a daemon that is killed, and the next command starts another", async () => {
    const { cwd, dataDir, run } = commandProject();
    await run("ingest");
    const daemon = await spawnDaemon([], { cwd });
    expect((await run(...NAMES)).stdout).toContain("a.txt");
    const port = portOf(dataDir);
    expect(await listens(port)).toBe(true);
    daemon.child.kill("SIGKILL");
    await expect.poll(() => listens(port), { timeout: 10_000 }).toBe(false);
    expect((await run(...NAMES)).stdout).toContain("a.txt");
  });
});

test("a missing program refuses the run, and says how to install it", async () => {
  const { dataDir, run } = commandProject("{ on_disk: true, command: ./nowhere }");
  const { code, stderr } = await run("ingest");
  expect(code).toBe(2);
  expect(stderr).toMatch(/nowhere" was not found.*pip install oxigraph/s);
  expect(existsSync(join(dataDir, "store"))).toBe(false);
  const validated = await run("validate");
  expect([validated.code, validated.stdout + validated.stderr]).toEqual([
    2,
    expect.stringContaining("pip install"),
  ]);
});

test("with the program missing, nothing is forgotten", async () => {
  const { cwd, run } = commandProject("{ on_disk: false }");
  await run("ingest");
  writeFiles(cwd, { "broken.yaml": "store: { on_disk: true, command: ./nowhere }" });
  expect((await run("forget", "--source", "in", "--config", "broken.yaml")).stderr).toContain("pip install");
  expect((await run(...NAMES)).stdout).toContain("a.txt");
});

test.each([
  ["oxigraph 0.4.11", /is version 0\.4/],
  ["ls 9.1", /is another program/],
])("a program that calls itself %s is refused", async (version, message) => {
  const command = join(scratch(), "it's a $program");
  writeFileSync(command, `#!/bin/sh\necho "${version}"\n`);
  chmodSync(command, 0o755);
  const { query } = await setUp(undefined, { store: { on_disk: true, command } });
  await expect(query(SAID)).rejects.toMatchObject(failure("store_program", message));
});
