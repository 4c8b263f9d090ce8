// Holds `relations` and `embed` to a real llama-server, which must be on PATH. It checks the protocol, not quality.
//   node bench/llm/protocol.js MODEL.gguf
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { defaultPipeline, open } from "../../dist/index.js";

const KEY = "key-for-this-check";
const TEXTS = {
  "a.txt": "Ada Lovelace works for Acme.",
  "b.txt": "Grace Hopper works for Globex.",
  "c.txt": "Alan Turing works for Initech.",
};
const ONTOLOGY = `@prefix : <urn:example:> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
  :worksFor rdfs:label "works for" ; rdfs:domain :Person ; rdfs:range :Company .`;
// A model this small needs to be shown.
const EXAMPLE = `For the passage "Tom Lee works for Hooli." the answer is {"facts": [{"evidence": "Tom Lee works for Hooli.", "subject": "Tom Lee", "subject_class": "Person", "property": "works for", "object": "Hooli", "object_class": "Company"}]}`;

const dir = mkdtempSync(join(tmpdir(), "quadmill-llm-"));
const servers = [];

async function serve(...flags) {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  const common = [
    "--model",
    process.argv[2],
    "--host",
    "127.0.0.1",
    "--port",
    port,
    "--api-key",
    KEY,
    "--threads",
    1,
  ];
  const server = spawn("llama-server", [...common, "--ctx-size", 2048, "--metrics", ...flags], {
    stdio: "ignore",
  });
  servers.push(server);
  const url = `http://127.0.0.1:${port}`;
  while (!(await fetch(`${url}/health`).catch(() => undefined))?.ok) {
    assert.equal(server.exitCode, null, "llama-server ended");
    await sleep(200);
  }
  return url;
}

async function ingest(name, type, params, then = () => {}) {
  const mill = await open({
    data_dir: join(dir, name),
    sources: [{ name: "in", input_path: join(dir, "in"), pipeline: "p" }],
    pipelines: { p: defaultPipeline({ steps: { asked: { type, after: ["chunk"], params } } }) },
  });
  try {
    const run = await mill.ingest();
    console.log(`${name}: ${run.status}`, run.steps.asked.usage, run.errors[0]?.message ?? "");
    await then(mill);
    return { ...run.steps.asked.usage, codes: [...new Set(run.errors.map(({ code }) => code))] };
  } finally {
    await mill.close();
  }
}

try {
  mkdirSync(join(dir, "in"));
  for (const [name, text] of Object.entries(TEXTS)) writeFileSync(join(dir, "in", name), text);
  writeFileSync(join(dir, "ontology.ttl"), ONTOLOGY);

  const chat = await serve("--parallel", 1);
  const ontology = join(dir, "ontology.ttl");
  const llm = {
    method: "llm",
    base_url: `${chat}/v1`,
    model: "smol",
    api_key: KEY,
    ontology,
    instructions: EXAMPLE,
    max_tokens: 400,
  };
  const first = await ingest("facts", "relations", llm, async (mill) => {
    const facts = "SELECT ?s ?o ?evidence { ?f rdf:subject ?s ; rdf:object ?o ; qm:evidence ?evidence }";
    console.log((await mill.query(facts, { resultsType: "text/csv" })).body);
  });
  assert.deepEqual([first.codes, first.calls, first.computed], [[], 3, 3]);
  const metrics = await (
    await fetch(`${chat}/metrics`, { headers: { authorization: `Bearer ${KEY}` } })
  ).text();
  assert.equal(first.output_tokens, Number(/^llamacpp:tokens_predicted_total (\d+)/m.exec(metrics)[1]));

  writeFileSync(join(dir, "in", "a.txt"), `${TEXTS["a.txt"]}\n`);
  const again = await ingest("facts", "relations", llm);
  assert.deepEqual([again.calls, again.reused], [0, 1]);

  const codesWith = async (name, changes) => (await ingest(name, "relations", { ...llm, ...changes })).codes;
  assert.deepEqual(await codesWith("wrong-key", { api_key: "another" }), ["unauthorized"]);
  assert.deepEqual(await codesWith("few-tokens", { max_tokens: 3 }), ["reply_cut_short"]);
  assert.deepEqual(await codesWith("long-prompt", { instructions: "Be exact. ".repeat(2000) }), [
    "request_refused",
  ]);

  const embed = {
    base_url: `${await serve("--embeddings", "--pooling", "mean")}/v1`,
    model: "smol",
    api_key: KEY,
  };
  const embedded = await ingest("vectors", "embed", embed, async (mill) => {
    // No chunk has this word, so only vectors can find anything.
    assert.notEqual((await mill.search("employment")).length, 0);
  });
  assert.deepEqual([embedded.codes, embedded.computed], [[], 3]);
  assert.ok(embedded.input_tokens > 0);
  console.log("The protocol holds.");
} finally {
  for (const server of servers) server.kill();
  rmSync(dir, { recursive: true, force: true });
}
