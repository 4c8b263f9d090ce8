import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";

import { pipeline, step } from "../../../src/index.js";
import { bench, compile, fact, fileWith } from "../harness.js";

const ENDLESS = `
  const iri = (value) => ({ termType: "NamedNode", value });
  function* endless() {
    for (let n = 0; ; n++)
      yield { subject: iri("urn:s"), predicate: iri("urn:p"), object: iri("urn:" + "x".repeat(900) + n), graph: { termType: "DefaultGraph", value: "" } };
  }
  export default { type: "endless", run: () => ({ quads: endless() }) };`;

const only = (run, options = {}) => pipeline("main").add(step("a", run, { version: "1", ...options }));
const refused = { code: "output_limit", permanent: true, message: expect.stringContaining('"max_output"') };

it("stops a plug-in that never ends its quads, and keeps none", async () => {
  const { run, published } = bench({ "endless.mjs": ENDLESS });
  const outcomes = await run({ steps: [{ id: "a", type: "./endless.mjs" }] });
  expect([outcomes[0].failure, published(outcomes)]).toMatchObject([refused, []]);
});

it("refuses a value before it is spelled out", async () => {
  const [{ failure }] = await bench().run(only(() => ({ value: Array(1e6).fill("x".repeat(1e6)) })));
  expect(failure).toMatchObject(refused);
});

it("allows more for a larger file", async () => {
  const { run } = bench();
  const main = only(() => ({ value: Array(25).fill("x".repeat(1e6)) }));
  expect((await run(main, fileWith("small")))[0].failure).toMatchObject(refused);
  expect((await run(main, fileWith("large".repeat(4000))))[0].status).toBe("executed");
});

it("allows less in long statements than in short ones", async () => {
  const { run } = bench();
  const of = (count, chars) => () => ({ quads: Array(count).fill(fact("x".repeat(chars))) });
  expect((await run(only(of(1000, 3000))))[0].status).toBe("executed");
  expect((await run(only(of(100, 30_000), { version: "2" })))[0].failure).toMatchObject(refused);
});

it("remembers the failure until max_output is raised, which runs nothing else again", async () => {
  const { run } = bench();
  const limited = async (max_output) =>
    (await run(only(() => ({ value: "x".repeat(600), quads: [fact("y".repeat(600))] }), { max_output })))[0];
  expect(await limited("1KB")).toMatchObject({ failure: refused, remembered: false });
  expect(await limited("1KB")).toMatchObject({ failure: refused, remembered: true });
  expect((await limited("2KB")).status).toBe("executed");
  expect((await limited("3KB")).status).toBe("cached");
});

it("takes max_output from the policies too", async () => {
  const { nodes } = await compile({
    steps: [{ id: "a", type: "rdf" }],
    policies: { rdf: { max_output: "1GB" } },
  });
  expect(nodes[0].policy.maxOutputBytes).toBe(1e9);
});

it("does not retry a text that is longer than JavaScript allows", async () => {
  const [{ failure }] = await bench().run(only(() => ({ value: "x".repeat(2 ** 31) })));
  expect(failure).toMatchObject({ code: "over_limit", permanent: true });
});

it.each([
  { aborts: 1, outcome: { status: "executed" } },
  { aborts: 99, outcome: { failure: { code: "crashed", permanent: true } } },
])("gives a file up once it has aborted two processes: $aborts", async ({ aborts, outcome }) => {
  const { run, folder } = bench({
    "aborts.mjs": `
      import { appendFileSync, readFileSync } from "node:fs";
      const tries = new URL("./tries", import.meta.url);
      export default { type: "aborts", run() {
        appendFileSync(tries, "x");
        if (readFileSync(tries).length <= ${aborts}) process.kill(process.pid, "SIGABRT");
      } };`,
  });
  const main = { steps: [{ id: "a", type: "./aborts.mjs" }] };
  expect(await run(main)).toMatchObject([outcome]);
  await run(main);
  expect(readFileSync(join(folder, "tries"), "utf8")).toBe("xx");
});
