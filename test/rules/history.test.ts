import { rmSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { Parser } from "n3";
import { expect, test } from "vitest";
import { oneStep } from "../support/project.js";
import { withRules } from "./project.js";

const options = {
  seed: Number(process.env.QUADMILL_SEED ?? 20261225),
  // Each history starts dozens of threads.
  numRuns: Math.ceil(Number(process.env.QUADMILL_HISTORIES ?? 20) / 10),
  endOnFailure: true,
};

const FILES = {
  "one/.keep": "",
  "two/.keep": "",
  "summary.rq": `CONSTRUCT { ?s :summary [ :all ?all ; :any ?any ] } {
    SELECT ?s (GROUP_CONCAT(STR(?o)) AS ?all) (SAMPLE(?o) AS ?any) { ?s :in ?o } GROUP BY ?s }`,
  "tops.rq": "CONSTRUCT { ?o a :Top } { ?s :in ?o FILTER NOT EXISTS { ?o :in [] } }",
  "shapes.ttl": ":S sh:targetClass :Place ; sh:property [ sh:path :in ; sh:maxCount 1 ; sh:class :Place ] .",
};
const RULES = [
  { name: "tops", construct: "tops.rq" },
  { name: "types", infer: "owl" },
  { name: "summary", construct: "summary.rq" },
  { name: "checks", shacl: "shapes.ttl" },
];
const STATEMENTS = [
  ...[
    ":a :in :b .",
    ":b :in :c .",
    ":c :in :d .",
    ":a :in :d .",
    ":d :has :e .",
    ":a a :City .",
    ":e a :Town .",
  ],
  ...[":in a owl:TransitiveProperty .", ":has owl:inverseOf :in .", ":in rdfs:domain :Place ."],
  ...[":City rdfs:subClassOf :Place .", ":Town owl:equivalentClass :City .", ":Top rdfs:subClassOf :Place ."],
];

const path = fc.constantFrom("one/a.ttl", "one/b.ttl", "two/a.ttl", "two/b.ttl");
const write = fc.record({
  write: path,
  statements: fc.shuffledSubarray(STATEMENTS, { minLength: 2, maxLength: 6 }),
});
const edit = fc.oneof(
  { weight: 4, arbitrary: write },
  { weight: 1, arbitrary: fc.record({ remove: path }) },
  { weight: 1, arbitrary: fc.record({ rules: fc.shuffledSubarray(RULES, { minLength: 2 }) }) },
);
/** Each round is some edits, then a run of one source or of both at once. */
const histories = fc.array(
  fc.record({
    edits: fc.array(edit, { minLength: 2, maxLength: 3 }),
    sources: fc.subarray(["one", "two"], { minLength: 1 }),
  }),
  { minLength: 4, maxLength: 5 },
);

const settings = {
  sources: ["one", "two"].map((name) => ({ name, input_path: name, graph_name: `urn:graph:${name}` })),
  pipelines: { p: oneStep(async ({ file }) => ({ quads: new Parser().parse(String(await file.bytes())) })) },
};

async function run({ ingest }, sources: string[]) {
  const runs = await Promise.all(sources.map((source) => ingest({ source, allow_mass_removal: true })));
  expect(runs.flatMap(({ errors }) => errors)).toEqual([]);
}

test(
  "after any history, rules give what they give in a clean run",
  { timeout: 120_000 * options.numRuns },
  () =>
    fc.assert(
      fc.asyncProperty(histories, async (history) => {
        let lived = await withRules(FILES, RULES, settings);
        for (const { edits, sources } of history) {
          for (const { write, statements, remove, rules } of edits) {
            if (write) lived.write({ [write]: statements.join(" ") });
            else if (remove) rmSync(join(lived.dir, remove), { force: true });
            else lived = await lived.reconfigure(rules);
          }
          await run(lived, sources);
        }
        lived = await lived.reconfigure(RULES);
        const clean = await lived.reconfigure(RULES, { dataDir: "clean" });
        await run(lived, ["one", "two"]);
        await run(clean, ["two", "one"]);
        expect((await clean.output("checks")).length).toBeGreaterThan(0);
        expect(await lived.graph()).toEqual(await clean.graph());
        expect(lived.mill.status().rules).toEqual(clean.mill.status().rules);
        expect(await lived.verify()).toEqual([]);
      }),
      options,
    ),
);
