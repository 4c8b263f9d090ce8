// The W3C's syntax suites, read from their manifests and run through the rdf step. None is left out.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Parser, Store } from "n3";
import oxigraph from "oxigraph";
import { expect, test } from "vitest";
import { isomorphic } from "rdf-isomorphic";
import rdf from "../../src/steps/rdf/step.js";
import { describeWith } from "../support/needs.js";
import { statementsOf } from "./structured.js";

const SUITES = { "rdf-turtle": 313, "rdf-trig": 356, "rdf-n-triples": 70, "rdf-n-quads": 87 };

/** Through a store, which keeps literals by value: "+1" and "1" are one integer. It also checks every IRI. */
function byValue(nquads: string) {
  const store = new oxigraph.Store();
  store.load(nquads, { format: "application/n-quads" });
  return new Parser({ format: "N-Quads" }).parse(store.dump({ format: "application/n-quads" }));
}

const asNquad = (statement: string) =>
  `${statement.replace(/\t(.*)/, " <$1>")} .\n`.replace(/<urn:quadmill:genid:\w+:(\d+)>/g, "_:b$1");

for (const [suite, size] of Object.entries(SUITES)) {
  describeWith(["QUADMILL_TEST_DATA"], `the W3C suite ${suite}`, () => {
    if (!process.env.QUADMILL_TEST_DATA) return void test.skip("its tests");
    const base = `https://w3c.github.io/rdf-tests/rdf/rdf11/${suite}/`;
    const read = (iri: string) =>
      readFileSync(join(process.env.QUADMILL_TEST_DATA, "w3c", suite, iri.slice(base.length)));
    const manifest = new Store(new Parser({ baseIRI: base }).parse(String(read(`${base}manifest.ttl`))));
    const one = (node, name: string) =>
      manifest.getQuads(node, null, null, null).find(({ predicate }) => predicate.value.endsWith(`#${name}`))
        ?.object.value;
    const entries = manifest.extractLists()[one(null, "entries")];

    test(`has ${size} tests`, () => expect(entries).toHaveLength(size));

    for (const entry of entries) {
      const name = entry.value.split("#")[1];
      const [type, action, result] = ["type", "action", "result"].map((property) => one(entry, property));
      test(name, async () => {
        const run = statementsOf(rdf, action, read(action), { base_iri: action, keep_graphs: true });
        if (type.includes("Negative")) {
          return expect(run).rejects.toMatchObject({
            code: "syntax_error",
            message: expect.stringMatching(/^line \d+: /),
          });
        }
        const quads = byValue((await run).map(asNquad).join(""));
        if (result) expect(isomorphic(quads, byValue(String(read(result))))).toBe(true);
      });
    }
  });
}
