// upgrade/ is what format 1 left after it consumed price.txt three times and forgot secret.txt. The second price had
// the oldest mtime, the third is still held, and the backup was taken after the first.
import { readFileSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import Sqlite from "better-sqlite3";
import { expect, test } from "vitest";
import { collect, project, textsIn } from "../support/project.js";
import { scratch, writeFiles } from "../support/scratch.js";

const MADE_IN = "/tmp/quadmill-upgrade";
const fixture = (name) => readFileSync(join(import.meta.dirname, "upgrade", name));
const inbox = { output_path: "out", delete_from_input: true, pipeline: "default" };
const PLACES = {
  sources: ["root", "settings"],
  profiles: ["archive"],
  objects: ["iri", "archive"],
  archives: ["root"],
  copies: ["archive"],
};

/** The fixture, as if it had been made in a scratch folder. */
function released(ledger: string | undefined, source = {}, sql = "") {
  const dir = realpathSync(scratch());
  writeFiles(dir, JSON.parse(String(fixture("files.json")).replaceAll(MADE_IN, dir)));
  if (ledger) {
    writeFiles(dir, { "data/ledger.sqlite": gunzipSync(fixture(ledger)) });
    const sqlite = new Sqlite(join(dir, "data/ledger.sqlite"));
    for (const [table, columns] of Object.entries(PLACES)) {
      for (const column of columns)
        sqlite.prepare(`UPDATE ${table} SET ${column} = replace(${column}, ?, ?)`).run(MADE_IN, dir);
    }
    sqlite.exec(sql).close();
  }
  return project({}, { dir, sources: [{ ...inbox, ...source }], pipelines: {} });
}

const replacements = ({ select }) =>
  select(`SELECT ?old ?new { ?a qm:replacedBy ?b .
    ?a qm:content/^doc:isChunkOf/doc:content ?old . ?b qm:content/^doc:isChunkOf/doc:content ?new }`);
const IN_ORDER = ["price 500 price 10", "price 999 price 10"];

test("a ledger of format 1 knows its versions as soon as it is opened, and verifies", async () => {
  const opened = await released("ledger.sqlite.gz");
  expect([await replacements(opened), await opened.verify()]).toEqual([IN_ORDER, []]);
  expect((await opened.mill.search("price")).map(({ state }) => state)).toEqual([
    "current",
    "replaced",
    "replaced",
  ]);
  expect(opened.mill.status().quads).toBe((await collect(opened.mill.export())).length);
});

test.each([
  ["its ledger", "ledger.sqlite.gz", "ingest"],
  ["a backup of its ledger", "backup.sqlite.gz", "ingest"],
  ["no ledger", undefined, "rebuild"],
])(
  "an archive of format 1 is taken over with %s, and can then be rebuilt under other settings",
  async (_, ledger, how) => {
    const first = await released(ledger);
    expect((await first.mill[how]()).status).toBe("succeeded");
    expect([await replacements(first), await first.mill.search("secret"), await first.verify()]).toEqual([
      IN_ORDER,
      [],
      [],
    ]);

    await (await first.reopen({ sources: [{ ...inbox, name: "renamed" }] })).ingest();
    const sources = [{ ...inbox, name: "renamed", graph_name: "urn:elsewhere" }];
    const moved = await first.reopen({ sources });
    await moved.ingest();
    const rebuilt = await first.reopen({ sources, dataDir: "new" });
    await rebuilt.mill.rebuild();
    expect([await rebuilt.graph(), await replacements(rebuilt)]).toEqual([await moved.graph(), IN_ORDER]);
  },
);

test("a file that format 1 kept with no copy is stale after the upgrade, and fails no run", async () => {
  const kept = { output_path: undefined, delete_from_input: false, on_removed: "keep" };
  const sql = "UPDATE objects SET state = 'gone', archive = NULL, deleting = 0; DELETE FROM copies";
  const { ingest, mill } = await released("ledger.sqlite.gz", kept, sql);
  for (const retry_failed of [false, true]) {
    const { status, errors, warnings } = await ingest({ retry_failed });
    expect([status, errors, [...mill.failures()]]).toEqual(["succeeded", [], []]);
    expect(warnings.map(({ code }) => code)).toContain("stale");
  }
  expect(await mill.search("price")).toHaveLength(3);
});

test("an archive of format 1 that is not mounted gets no marker", async () => {
  const { ingest, remove } = await released("ledger.sqlite.gz");
  remove("out");
  await expect(ingest()).rejects.toMatchObject({ code: "archive_missing" });
});

test("a file that format 1 holds is left alone by another data folder, and released by its own", async () => {
  const own = await released("ledger.sqlite.gz");
  const held = () => Object.values(textsIn(join(own.dir, "in"))).includes("price 10");
  await (await own.reopen({ sources: [{ pipeline: "none" }], dataDir: "other" })).ingest();
  expect(held()).toBe(true);
  await own.ingest();
  expect(held()).toBe(false);
});

test("records of format 1 from a source of the same name and graph, in another folder, are only named", async () => {
  const own = await released(undefined);
  const records = join(own.dir, "out/.quadmill/origins");
  const [first] = Object.entries(textsIn(records)).sort();
  own.write({
    "out/.quadmill/origins/00000000000001-0123456789abcdef.jsonl": first[1].replaceAll("/in/", "/other/"),
  });
  const { warnings } = await own.mill.rebuild();
  expect([await own.objects(), warnings[0].code]).toEqual([
    Array(3).fill("price.txt Consumed"),
    "other_sources",
  ]);
});
