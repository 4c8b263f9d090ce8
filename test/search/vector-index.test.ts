import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { Database } from "../../src/ledger/database.js";
import { loadVectorExtension } from "../../src/ledger/search/vector-extension.js";
import {
  advanceVectorIndex,
  dropVectorIndex,
  MIN_VECTORS,
  vectorIndexes,
} from "../../src/ledger/search/vector-index.js";
import { dot, packVector, unpackVector } from "../../src/steps/embed/vector.js";
import { mockServer } from "../support/openai-mock.js";
import { sections, textProject } from "./mill.js";

const noise = (seed) => createHash("shake128", { outputLength: 256 }).update(String(seed)).digest();
const SUBJECTS = Array.from({ length: 50 }, (_, n) => noise(`subject ${n}`));
const numberIn = (text: string) => Number(/\d+/.exec(text)?.[0] ?? 0);

/** By the number in a text. None of its values is negative, so signs alone would tell nothing. */
const embedding = (n: number) =>
  Array.from(noise(n), (byte, at) => (byte >> 5) + (SUBJECTS[n % 50][at] >> 5));
const vectorOf = (n: number) => unpackVector(packVector(embedding(n)));
const range = (start: number, end: number) => Array.from({ length: end - start }, (_, n) => start + n);
const fileOf = (numbers: number[]) => sections(...numbers.map((n) => `w${n}`));

test("an index finds the nearest of many vectors without reading them all, and follows every change", async () => {
  const server = await mockServer(({ input }) => ({
    body: { data: input.map((text, index) => ({ index, embedding: embedding(numberIn(text)) })) },
  }));
  const [most, removed, forgotten, apart] = [
    range(0, MIN_VECTORS),
    range(20_000, 20_020),
    range(30_000, 30_020),
    range(40_000, 40_020),
  ];
  const params = { base_url: server.base_url, model: "m", batch_size: 2048 };
  const { mill, ingest, remove, verify, dir } = await textProject(
    {
      "in/most.md": fileOf(most),
      "in/removed.md": fileOf(removed),
      "in/forgotten.md": fileOf(forgotten),
      "apart/a.md": fileOf(apart),
    },
    { embed: { type: "embed", after: ["chunk"], params } },
    { sources: [{}, { name: "apart", input_path: "apart", graph_name: "urn:apart" }] },
  );
  await ingest({ source: "in" });
  await ingest({ source: "apart" });
  const db = Database.open(join(dir, "data"), { create: false });
  onTestFinished(() => void db.sqlite.close());
  expect(loadVectorExtension(db)).toBeUndefined();

  // No chunk has the word, so only vectors count.
  const found = async (n: number, options = {}) =>
    (await mill.search(`q${n}`, options)).map(({ text }) => numberIn(text));
  const all = [...most, ...removed, ...forgotten, ...apart];
  const vectors = new Map(all.map((n) => [n, vectorOf(n)]));
  const exact = (n: number, among: number[]) => {
    const query = vectorOf(n);
    const cosines = among.map((each) => [each, dot(query, vectors.get(each)!)]);
    return cosines
      .sort((a, b) => b[1] - a[1])
      .slice(0, 10)
      .map(([each]) => each);
  };

  const reads = vi.spyOn(Database.prototype, "all");
  onTestFinished(() => reads.mockRestore());
  expect(await found(50_001)).toEqual(exact(50_001, all));
  const read = reads.mock.results.flatMap(({ value }) => value).filter((row) => row.data).length;
  reads.mockRestore();
  expect(read).toBeLessThan(all.length / 3);
  expect(await found(50_002, { graph: "urn:apart" })).toEqual(exact(50_002, apart));

  // Half made, as a kill leaves it, and with a vector that has changed since its code was made.
  const [{ topicId }] = vectorIndexes(db);
  db.write(() => {
    dropVectorIndex(db, topicId);
    advanceVectorIndex(db, topicId);
    advanceVectorIndex(db, topicId);
  });
  db.run(
    "UPDATE answers SET data = ? WHERE data = ?",
    packVector(embedding(50_003)),
    packVector(embedding(7)),
  );
  expect([(await found(40_005))[0], (await found(50_003))[0]]).toEqual([40_005, 7]);

  expect(await found(20_003)).toContain(20_003);
  remove("in/removed.md");
  await ingest({ source: "in" });
  expect(await found(20_003)).toEqual(exact(20_003, [...most, ...forgotten, ...apart]));
  const codes = `vector_codes_${topicId}`;
  expect(db.value(`SELECT count(*) FROM ${codes}`)).toBe(all.length - removed.length);

  const codeOf = `SELECT code FROM ${codes} WHERE rowid = (SELECT id FROM answers WHERE data = ?)`;
  const traces = [db.value<Buffer>(codeOf, packVector(embedding(30_003)))!, packVector(embedding(30_003))];
  const inFiles = () =>
    ["", "-wal"].flatMap((end) => {
      const bytes = readFileSync(join(dir, `data/ledger.sqlite${end}`));
      return traces.filter(
        (trace) => bytes.includes(trace.subarray(0, 16)) || bytes.includes(trace.subarray(16, 32)),
      );
    });
  expect(new Set(inFiles()).size).toBe(2);
  await mill.forget({ file: join(dir, "in/forgotten.md") });
  expect([await found(30_003), inFiles()]).toEqual([exact(30_003, [...most, ...apart]), []]);

  db.run(`DELETE FROM ${codes} WHERE rowid = (SELECT min(id) FROM answers)`);
  const message = "The index of vectors is wrong for 1 of them.";
  expect(await verify({ repair: true })).toEqual([{ code: "index_differs", message, repaired: true }]);
  expect(db.value(`SELECT count(*) FROM ${codes}`)).toBe(most.length + apart.length);

  db.run("DELETE FROM answers WHERE id < 100");
  await ingest({ source: "apart" });
  expect(vectorIndexes(db)).toEqual([]);
});
