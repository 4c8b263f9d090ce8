import { join } from "node:path";
import fc from "fast-check";
import { afterAll, beforeAll, beforeEach, expect, onTestFinished, test } from "vitest";
import { startProxy } from "../support/fault-proxy.js";
import { histories, play, runBoth } from "../support/histories.js";
import { sha256Of } from "../support/ledger.js";
import { describeWith } from "../support/needs.js";
import { project, textsIn } from "../support/project.js";
import { startFuseki, startOxigraph } from "../support/sparql-servers.js";

const seed = Number(process.env.QUADMILL_SEED ?? 20261225);
const numRuns = Number(process.env.QUADMILL_HISTORIES ?? 4);
const [DOC, GRAPH] = ["http://ontology.naas.ai/abi/document/", "http://ontology.naas.ai/graph/document"];
const consuming = [{ output_path: "out", delete_from_input: true }];

describeWith(["oxigraph"], "with an Oxigraph server", () => {
  let server, store;
  beforeAll(async () => {
    server = await startOxigraph();
    store = { ...server.store, max_retries: 0 };
  });
  beforeEach(() => server.wipe());
  afterAll(() => server?.stop());

  test("while it is down nothing is deleted and the run says so; the next run finishes the job", async () => {
    const { ingest, mill, dir, labels } = await project({ "in/a.txt": "a" }, { sources: consuming, store });
    await server.kill();
    const run = await ingest();
    const status = await mill.storeStatus();
    await server.restart();
    expect(status).toMatchObject({ state: "unreachable", error: { code: "store_unavailable" } });
    expect(run).toMatchObject({
      status: "partial",
      errors: [{ code: "store_unavailable", message: expect.stringContaining("nothing is deleted") }],
    });
    expect([textsIn(join(dir, "in")), mill.status().backlog > 0]).toEqual([{ "a.txt": "a" }, true]);
    expect(await ingest()).toMatchObject({ status: "succeeded", counts: { deleted: 1, bytes_read: 0 } });
    expect([await labels(), mill.status().backlog]).toEqual([["a"], 0]);
  });

  test("while it refuses updates the object stays", async () => {
    const proxy = await startProxy(store.update_url);
    onTestFinished(() => proxy.close());
    proxy.intercept(() => ({ status: 403 }));
    const { ingest, dir } = await project(
      { "in/a.txt": "a" },
      { sources: consuming, store: { ...store, update_url: `${proxy.url}/update` } },
    );
    expect([(await ingest()).errors, textsIn(join(dir, "in"))]).toMatchObject([
      [{ code: "store_denied" }],
      { "a.txt": "a" },
    ]);
    proxy.intercept();
    expect((await ingest()).counts.deleted).toBe(1);
  });

  test("a wrong URL, or a server that changes text, refuses the run", async () => {
    const proxy = await startProxy(store.update_url);
    onTestFinished(() => proxy.close());
    proxy.intercept(({ body }) => server.update(body.toString("latin1")).then(() => ({ status: 204 })));
    for (const [urls, code] of [
      [{ query_url: `${store.query_url}x` }, "store_refused"],
      [{ update_url: store.query_url }, "store_refused"],
      [{ update_url: `${proxy.url}/update` }, "store_changes_text"],
    ]) {
      const { ingest, mill } = await project({ "in/a.txt": "a" }, { store: { ...store, ...urls } });
      await expect(ingest()).rejects.toMatchObject({ name: "Refusal", code });
      expect(mill.runs()).toEqual([]);
    }
    const { select } = await project({}, { store });
    expect(await select(`SELECT ?s FROM <${GRAPH}/provenance> { ?s ?p ?o }`)).toEqual([]);
  });

  test("moving to it takes one run that reads nothing, and so does refilling it after a wipe", async () => {
    const embedded = await project({ "in/a.txt": "a b" });
    await embedded.ingest();
    const moved = await embedded.reopen({ store });
    for (let round = 0; round < 2; round++) {
      expect([(await moved.ingest()).counts.bytes_read, await moved.graph()]).toEqual([
        0,
        await embedded.graph(),
      ]);
      await server.wipe();
    }
  });

  test("another program's File counts as ingested, is archived before its object goes, and is never touched", async () => {
    const theirs = `GRAPH <${GRAPH}> { <urn:theirs> a <${DOC}File> ; <${DOC}sha256> "${sha256Of("a")}" }`;
    await server.update(`INSERT DATA { ${theirs} }`);
    const { ingest, select, dir, mill, labels } = await project(
      { "in/a.txt": "a" },
      { sources: consuming, store },
    );
    const files = () => select("SELECT ?file { ?file a doc:File }");
    expect((await ingest()).counts).toMatchObject({ ingested: 0, duplicates: 1, deleted: 1 });
    expect([await files(), await select("SELECT ?file { [] qm:content ?file }"), await labels()]).toEqual([
      ["urn:theirs"],
      ["urn:theirs"],
      [],
    ]);
    expect(Object.values(textsIn(join(dir, "out")))).toEqual(["a"]);

    await server.update(`DELETE DATA { ${theirs} }`);
    await ingest();
    expect([await files(), await labels()]).toEqual([[`urn:sha256:${sha256Of("a")}`], ["a"]]);
    await server.update(`INSERT DATA { ${theirs} }`);
    await mill.forget({ source: "in" });
    expect(await select(`SELECT ?s FROM <${GRAPH}> { ?s a [] }`)).toEqual(["urn:theirs"]);
  });

  test("a lost ledger makes no duplicates, and its successor points to rebuild", async () => {
    const lost = await project({ "in/consumed.txt": "a" }, { sources: [{ output_path: "out" }], store });
    await lost.ingest({ delete_from_input: true });
    lost.write({ "in/present.txt": "b" });
    await lost.ingest();
    const graph = await lost.graph();
    const next = await lost.reopen({ dataDir: "new" });
    expect((await next.ingest()).warnings).toMatchObject([
      { code: "other_ledger", message: expect.stringContaining("quadmill rebuild") },
    ]);
    expect(await next.graph()).toEqual(graph);
    await next.mill.rebuild();
    expect([await next.graph(), (await next.ingest()).warnings]).toEqual([graph, []]);
  });

  test("verify neither lists nor clears another program's File that an object links to", async () => {
    await server.update(`INSERT DATA { GRAPH <${GRAPH}> {
      <urn:their:file> a <${DOC}File> ; <${DOC}sha256> "${sha256Of("a")}" ; <urn:label> "theirs" } }`);
    const { ingest, verify, labels } = await project({ "in/a.txt": "a" }, { store });
    await ingest();
    expect([await verify({ clear_leftovers: true }), await labels()]).toEqual([[], ["theirs"]]);
  });

  test("verify lists what is left over, and only clears it when asked to", async () => {
    const { ingest, verify, labels } = await project({ "in/a.txt": "a" }, { store });
    await ingest();
    await server.update(`INSERT DATA { GRAPH <${GRAPH}> { <urn:x> <urn:label> "stray" } }`);
    await ingest();
    expect([await verify({ repair: true }), await labels()]).toMatchObject([
      [{ code: "quad_leftover", repaired: false }],
      ["a", "stray"],
    ]);
    expect([await verify({ clear_leftovers: true }), await labels()]).toMatchObject([
      [{ repaired: true }],
      ["a"],
    ]);
  });

  test(
    "after any history, with the server killed along the way, it holds a clean run's graph",
    { timeout: 120_000 * numRuns },
    async () => {
      await fc.assert(
        fc.asyncProperty(histories, fc.nat(5), async (history, phase) => {
          await server.wipe();
          let edits = phase;
          // Down for five edits in every twelve.
          const between = async () =>
            ++edits % 12 === 7 ? server.kill() : edits % 12 === 0 ? server.restart() : undefined;
          const lived = await play(history, { store, between }).finally(() => server.restart());
          const clean = await lived.reopen({ dataDir: "clean", store: undefined });
          await runBoth(lived);
          await runBoth(clean);
          expect([await lived.graph(), await lived.verify()]).toEqual([await clean.graph(), []]);
          await Promise.all([lived.mill.close(), clean.mill.close()]);
        }),
        { seed, numRuns },
      );
    },
  );
});

describeWith(["oxigraph", "fuseki-server"], "on all three stores", () => {
  test("one history gives the same graph", { timeout: 300_000 }, async () => {
    const servers = await Promise.all([startOxigraph(), startFuseki()]);
    onTestFinished(async () => void (await Promise.all(servers.map((server) => server.stop()))));
    const history = fc.sample(histories, { seed, numRuns: 2 }).flat();
    const answers = [];
    for (const { store } of [{ store: undefined }, ...servers]) {
      const lived = await play(history, { store, archive: true });
      await runBoth(lived);
      // Asked of the engine itself, since the embedded store's export comes from the ledger.
      const rows = await lived.select("SELECT ?s ?p ?o { ?s ?p ?o FILTER(?p != doc:modified_time) }");
      answers.push(rows.map((row) => row.replaceAll(lived.dir, "")));
    }
    expect(answers[0].length).toBeGreaterThan(50);
    expect(answers.slice(1)).toEqual([answers[0], answers[0]]);
  });
});
