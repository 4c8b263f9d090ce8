import { createHash } from "node:crypto";
import { statSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { pack, unpack } from "../../src/deflate.js";
import { giveBackFreeSpace } from "../../src/ledger/free-space.js";
import { Ledger } from "../../src/ledger/ledger.js";
import { project } from "../support/project.js";
import { scratch } from "../support/scratch.js";

/** Words that hardly compress, so that a second copy of them shows. */
const noise = (seed: number, bytes: number) =>
  createHash("shake128", { outputLength: bytes })
    .update(`${seed}`)
    .digest("base64url")
    .replace(/.{9}/g, "$& ");

function ledgerIn(folder: string) {
  const ledger = Ledger.open(folder);
  onTestFinished(() => ledger.close());
  return ledger;
}

test.each(["", "a", "é😀\n", "漢".repeat(200), "x".repeat(201)])("packing keeps %j", (text) => {
  expect(unpack(pack(text))).toBe(text);
});

test("a note's text is stored once, and its chunks are whole in every later reading", async () => {
  const texts = Array.from({ length: 20 }, (_, n) => noise(n, 1200).trim());
  const files = Object.fromEntries(texts.map((text, n) => [`in/${n}.txt`, text]));
  const { ingest, select, verify, dir } = await project(files, { sources: [{ pipeline: "default" }] });
  await ingest();
  const stored = ledgerIn(join(dir, "data")).db.value("SELECT sum(length(data)) FROM parts");
  expect(stored).toBeLessThan(1.1 * texts.join("").length);
  expect(await select("SELECT ?text { [] doc:content ?text }")).toEqual(texts.toSorted());
  expect(await verify({ deep: true })).toEqual([]);
});

test("a result outlives the one that it was packed against, which leaves nothing behind", async () => {
  const { results, db } = ledgerIn(scratch());
  const [shared, secret] = [noise(1, 600), noise(2, 600)];
  const base = await results.put("base", "ab", { node: "n", value: shared + secret });
  const statements = [[`<urn:sha256:ab#a> <urn:p> "${shared}"`]];
  const fields = { node: "n", value: shared, statements, base: { id: base.id, value: shared + secret } };
  const kept = await results.put("kept", "ab", fields);
  db.run("UPDATE results SET idle_since = NULL WHERE id = ?", kept.id);
  results.collect();
  // Its base has gone before it is stored.
  const late = await results.put("late", "ab", fields);
  db.run("UPDATE results SET idle_since = NULL");
  results.collect();

  expect(db.values("SELECT DISTINCT result_id FROM parts ORDER BY 1")).toEqual([kept.id, late.id]);
  for (const result of [kept, late])
    expect([results.value(result), [...results.statements(result)]]).toEqual([shared, statements]);
});

test("a result is whole if its base is from a format that did not note the file", async () => {
  const folder = scratch();
  const { results, db } = ledgerIn(folder);
  const [sha256, value] = ["ab".repeat(32), noise(1, 600)];
  const { id } = await results.put("base", sha256, { node: "n", value });
  db.run("UPDATE results SET file_sha256 = NULL");
  const statements = [[`<urn:sha256:${sha256}#a> <urn:p> "${value}"`]];
  const result = await results.put("next", sha256, { node: "n", statements, base: { id, value } });
  expect([...ledgerIn(folder).results.statements(result)]).toEqual(statements);
});

test("the ledger's file shrinks when its files leave", async () => {
  const files = Object.fromEntries([0, 1, 2, 3, 4, 5].map((n) => [`in/${n}.txt`, noise(n, 500_000)]));
  const { ingest, remove, dir } = await project(files, { sources: [{ pipeline: "default" }] });
  const bytes = () => statSync(join(dir, "data/ledger.sqlite")).size;
  await ingest();
  const full = bytes();
  for (const n of [1, 2, 3, 4, 5]) remove(`in/${n}.txt`);
  expect((await ingest({ allow_mass_removal: true })).counts.retracted).toBe(5);
  expect(bytes()).toBeLessThan(full / 2.5);
});

test("a ledger from before format 4 gives space back too", () => {
  const folder = scratch();
  const { db } = ledgerIn(folder);
  db.sqlite.exec(`PRAGMA auto_vacuum = NONE; VACUUM;
    INSERT INTO parts VALUES (NULL, 1, 'value', randomblob(5e6), NULL); PRAGMA wal_checkpoint; DELETE FROM parts`);
  giveBackFreeSpace(db);
  expect(statSync(join(folder, "ledger.sqlite")).size).toBeLessThan(1e6);
  expect(db.value("PRAGMA auto_vacuum")).toBe(2);
});
