// What one more file costs `resolve`, beside all files. Each names the same company, which two spellings make one.
import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { open, pipeline, step } from "../dist/index.js";
import { Resolver } from "../dist/resolve/resolver.js";
import { fresh } from "./support/tools.js";

const FILES = Number(process.env.QUADMILL_BENCH_FILES ?? 50_000);
const word = (n) => n.toString(26).replace(/\d/g, (digit) => "qrstuvwxyz"[digit]);
const namesOf = (n) => [
  ["Organization", n % 2 ? "Zarkos" : "Zarkos Corp"],
  ["Organization", `${word(n % 5000)}ex${n % 3 ? " Ltd" : ""}`],
  ["Person", `Ann ${word(n)}son`],
];

/** Stands in for `entities`, whose time is not what is measured. */
async function names({ file }) {
  const entities = JSON.parse(String(await file.bytes())).map(([kind, label]) => ({
    iri: `urn:quadmill:entity:${kind}:${encodeURIComponent(label.toLowerCase())}`,
    label,
  }));
  const term = (value) => ({ termType: "NamedNode", value });
  const quads = entities.map(({ iri }) => ({
    subject: term(file.iri),
    predicate: term("https://schema.org/mentions"),
    object: term(iri),
    graph: { termType: "DefaultGraph", value: "" },
  }));
  return { value: { entities, chunks: [] }, quads };
}

export async function resolve() {
  let spent = 0;
  const { next } = Resolver.prototype;
  Resolver.prototype.next = function () {
    const start = performance.now();
    const more = next.call(this);
    spent += performance.now() - start;
    return more;
  };

  const folder = fresh("resolve");
  mkdirSync(folder);
  const mill = await open({
    data_dir: fresh("data"),
    sources: [{ name: "in", input_path: folder, pipeline: "p" }],
    pipelines: { p: pipeline("p").add(step("names", names, { version: "1" }), step("resolve", "resolve")) },
  });
  const add = async (from, to) => {
    for (let n = from; n < to; n++) writeFileSync(join(folder, `${n}.json`), JSON.stringify(namesOf(n)));
    spent = 0;
    assert.equal((await mill.ingest()).status, "succeeded");
    assert.ok(spent > 0);
    return spent;
  };
  const [all, one] = [await add(0, FILES), await add(FILES, FILES + 1)];
  await mill.close();
  const percent = (100 * one) / all;
  const verdict = `under 1%: ${percent < 1 ? "met" : "missed"}`;
  return [
    [
      `resolving one file more than ${FILES}`,
      `${one.toFixed(1)} ms`,
      `all: ${(all / 1000).toFixed(1)} s`,
      `${percent.toFixed(2)}%`,
      verdict,
    ],
  ];
}
