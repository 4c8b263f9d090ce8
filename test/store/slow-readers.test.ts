import Sqlite from "better-sqlite3";
import { afterAll, beforeAll, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { ledgerPath } from "../../src/ledger/database.js";
import { doc } from "../../src/rdf/vocabulary.js";
import { startProxy } from "../support/fault-proxy.js";
import { ledgerSource, sha256Of } from "../support/ledger.js";
import { describeWith } from "../support/needs.js";
import { scratch } from "../support/scratch.js";
import { startOxigraph } from "../support/sparql-servers.js";
import { collect, GRAPH, ledgerQuads, many, open, says, signal } from "./fixture.js";

/** Whether some reader keeps SQLite from emptying the WAL. */
function walIsPinned(dataDir: string): boolean {
  const db = new Sqlite(ledgerPath(dataDir), { timeout: 0 });
  try {
    return db.pragma("wal_checkpoint(TRUNCATE)")[0].busy === 1;
  } finally {
    db.close();
  }
}

/** An export that has given its first batch, of a graph too large to be kept in memory, which then changes. */
async function pausedExport(beforeExport = () => {}) {
  const dataDir = scratch();
  const source = ledgerSource(dataDir);
  await source.put("a", many(700, "x".repeat(10_000)));
  const before = ledgerQuads(dataDir);
  beforeExport();
  const batches = open(dataDir).store.export();
  const { value: first } = await batches.next();
  source.remove("a");
  await source.put("b", [says("later")]);
  return {
    dataDir,
    isWhole: async () => [first, ...(await collect(batches))].flat().sort().join() === before.join(),
  };
}

test("a paused export does not pin the WAL, and is still the graph of its first moment", async () => {
  const { dataDir, isWhole } = await pausedExport();
  expect(walIsPinned(dataDir)).toBe(false);
  expect(await isWhole()).toBe(true);
});

test("an export with no room for its temporary file reads the ledger itself", async () => {
  const { dataDir, isWhole } = await pausedExport(() => {
    const { exec } = Sqlite.prototype;
    const full = vi.spyOn(Sqlite.prototype, "exec").mockImplementation(function (sql) {
      return exec.call(this, this.name === "" ? `PRAGMA max_page_count = 3; ${sql}` : sql);
    });
    onTestFinished(() => full.mockRestore());
  });
  expect(walIsPinned(dataDir)).toBe(true);
  expect(await isWhole()).toBe(true);
  expect(walIsPinned(dataDir)).toBe(false);
});

describeWith(["oxigraph"], "a slow remote store", () => {
  let server;
  beforeAll(async () => void (server = await startOxigraph()));
  beforeEach(() => server.wipe());
  afterAll(() => server?.stop());

  test("pins the WAL during no request, and is kept in step while commits go on", async () => {
    const proxy = await startProxy(server.store.query_url);
    onTestFinished(() => proxy.close());
    const dataDir = scratch();
    const source = ledgerSource(dataDir);
    const urls = { query_url: `${proxy.url}/query`, update_url: `${proxy.url}/update` };
    const { store, publish, differences, exported } = open(dataDir, {
      store: { ...urls, max_request_size: "8KB" },
    });
    await source.put("a", many(200));
    const sha256 = sha256Of("foreign");

    await fetch(server.store.update_url, {
      method: "POST",
      body: new URLSearchParams({
        update: `INSERT DATA { GRAPH <${GRAPH}> { <urn:ex:theirs> a <${doc("File")}> ; <${doc("sha256")}> "${sha256}" } }`,
      }),
    });

    const pinned: boolean[] = [];
    proxy.intercept(async () => {
      await source.put("moving", [says(`request ${pinned.length}`)]);
      pinned.push(walIsPinned(dataDir));
    });
    await publish(); // A first fill.
    await publish(); // The change log.
    expect([...(await store.foreignFiles(GRAPH, [sha256], signal)).values()]).toEqual(["urn:ex:theirs"]);
    const remove = (await differences())
      .filter(({ nquad }) => nquad.includes("theirs"))
      .map(({ nquad }) => nquad);
    await store.mend({ resend: true, remove }, signal);
    expect(new Set(pinned)).toEqual(new Set([false]));

    proxy.intercept();
    await publish();
    expect(await exported()).toEqual(ledgerQuads(dataDir));
  });
});
