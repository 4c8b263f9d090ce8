// The query tests of the W3C's SPARQL 1.1 Protocol suite, read from its manifest. The endpoint takes no updates.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { Parser, Store } from "n3";
import { afterAll, beforeAll, expect, test } from "vitest";
import { describeWith } from "../support/needs.js";
import { serve } from "./serve.js";

describeWith(["QUADMILL_TEST_DATA"], "the W3C protocol suite", () => {
  if (!process.env.QUADMILL_TEST_DATA) return void test.skip("its query tests");
  const folder = join(process.env.QUADMILL_TEST_DATA, "w3c/protocol");
  const manifest = new Store(
    new Parser({ baseIRI: "urn:suite:/" }).parse(readFileSync(join(folder, "manifest.ttl"), "utf8")),
  );
  const lists = manifest.extractLists();
  const all = (node, name) =>
    manifest
      .getQuads(node, null, null, null)
      .flatMap(({ predicate, object }) => (predicate.value.endsWith(`#${name}`) ? [object] : []));
  const one = (node, name) => all(node, name)[0];
  const list = (node, name) => lists[one(node, name)?.value] ?? [];
  const entries = list(null, "entries").filter(({ value }) => !value.includes("update"));

  let server;
  beforeAll(async () => {
    const sources = ["data1", "data2", "data3"].map((name) => ({
      name,
      input_path: join(folder, `${name}.nt`),
      graph_name: `http://kasei.us/2009/09/sparql/data/${name}.rdf`,
      pipeline: "triples",
    }));
    const step = `import n3 from ${JSON.stringify(createRequire(import.meta.url).resolve("n3"))};
      export default { type: "triples", version: "1", run: async ({ file }) => ({ quads: new n3.Parser().parse(String(await file.bytes())) }) };`;
    const pipelines = { triples: { steps: [{ id: "triples", type: "./triples.mjs" }] } };
    server = await serve({ sources, pipelines }, { "triples.mjs": step });
  });
  afterAll(() => server.close());

  test("has 20 tests of queries", () => expect(entries).toHaveLength(20));

  test.each(entries.map((entry) => [entry.value.split("#")[1], entry]))("%s", async (_, entry) => {
    const [request, ...more] = list(one(entry, "action"), "requests");
    expect(more).toEqual([]);
    const content = one(request, "body");
    const encoding = content && one(content, "characterEncoding").value === "UTF-16" ? "utf16le" : "utf8";
    const answer = await server.send(one(request, "absolutePath").value, {
      method: one(request, "methodName").value,
      headers: Object.fromEntries(
        list(request, "headers").map((h) => [one(h, "fieldName").value, one(h, "fieldValue").value]),
      ),
      body: content && Buffer.from(one(content, "chars").value, encoding),
    });

    const expected = one(request, "resp");
    const statuses = all(expected, "expectedStatus").map(({ value }) => value.slice(-3));
    expect(statuses, answer.body).toContain(`${String(answer.status)[0]}xx`);
    const format = one(expected, "expectedFormat")?.value;
    if (format === "RDF") {
      expect(answer.headers["content-type"]).toMatch(/^text\/turtle/);
      expect(() => new Parser().parse(answer.body)).not.toThrow();
    } else if (format) {
      expect(answer.headers["content-type"]).toBe("application/sparql-results+json");
      expect(JSON.parse(answer.body)).toHaveProperty(format === "boolean" ? "boolean" : "results");
    }
    const truth = one(expected, "expectedBoolean")?.value;
    if (truth) expect(String(JSON.parse(answer.body).boolean)).toBe(truth);
  });
});
