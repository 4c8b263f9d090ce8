// QUADMILL_CRASH_ROUNDS=500 runs that many kills for each set-up, in place of a few.
import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { quadmill, spawnQuadmill } from "../support/cli.js";
import { describeWith } from "../support/needs.js";
import { putAll, textsAt, textsIn, withoutProvenance } from "../support/project.js";
import { sharedMinio } from "../support/shared-s3.js";
import { scratch, writeFiles } from "../support/scratch.js";
import { startOxigraph } from "../support/sparql-servers.js";

const rounds = Number(process.env.QUADMILL_CRASH_ROUNDS ?? 6);
const seed = Number(process.env.QUADMILL_SEED ?? 20261225);
const options = { timeout: 120_000 + 20_000 * rounds };

const STEP = `export default async ({ file }) => {
  const term = (value) => ({ termType: "NamedNode", value });
  const words = String(await file.bytes()).trim().split(" ");
  // Each round's spelling is fuller than the last, so the entity of every earlier file moves.
  const label = words[0] === "word5" ? "Acme" + ".".repeat(words[1].slice(5)) + " Corp" : "Acme";
  const iri = "urn:quadmill:entity:Organization:" + encodeURIComponent(label.toLowerCase());
  return { value: { entities: [{ iri, label }], chunks: [] }, quads: words.flatMap((word) => [
    { subject: term(file.iri), predicate: term("urn:has"), object: term("urn:word:" + word) },
    { subject: term("urn:word:" + word), predicate: term("urn:is"), object: term("urn:word") },
    { subject: term(file.iri), predicate: term("urn:names"), object: term(iri) },
  ].map((triple) => ({ ...triple, graph: { termType: "DefaultGraph", value: "" } }))) };
};`;

/** Each round both adds to its output and takes from it. */
const RULE = `CONSTRUCT { ?word <urn:uses> ?files } {
  SELECT ?word (COUNT(*) AS ?files) { ?file <urn:has> ?word } GROUP BY ?word
}`;

/** Some are duplicates, of this round and of earlier ones. One is large enough to be spooled. */
const filesOf = (round: number) => ({
  ...Object.fromEntries(
    Array.from({ length: 12 }, (_, n) => [`${round}/file ${n}.txt`, `word${n} round${n < 3 ? 0 : round}`]),
  ),
  [`${round}/copy.txt`]: `word11 round${round}`,
  [`${round}/large.txt`]: `large${round % 5}`.padEnd(1_200_000),
});

function folders(cwd = scratch({ "in/.keep": "" })) {
  return {
    source: { input_path: join(cwd, "in"), output_path: join(cwd, "out") },
    root: cwd,
    put: (files) => writeFiles(join(cwd, "in"), files),
    texts: (folder) => (existsSync(join(cwd, folder)) ? textsIn(join(cwd, folder)) : {}),
  };
}

async function buckets(minio) {
  const bucket = await minio.makeBucket({ versioned: true });
  return {
    source: { input_path: `s3://${bucket}/in`, output_path: `s3://${bucket}/out`, s3: minio.s3 },
    root: bucket,
    put: (files) =>
      putAll(
        minio,
        bucket,
        Object.fromEntries(Object.entries(files).map(([key, text]) => [`in/${key}`, text])),
      ),
    texts: (folder) => textsAt(minio, bucket, `${folder}/`),
  };
}

function commandsOn(place, store?) {
  const sources = [
    { name: "in", ...place.source, delete_from_input: true, settle: 0, hold: 0, pipeline: "p" },
  ];
  const pipelines = {
    p: {
      steps: [
        { id: "words", type: "./words.mjs" },
        { id: "resolve", type: "resolve", after: ["words"] },
      ],
    },
  };
  const rules = [{ name: "uses", construct: "uses.rq" }];
  const cwd = scratch({
    "quadmill.yaml": JSON.stringify({ sources, pipelines, rules, store }),
    "words.mjs": STEP,
    "uses.rq": RULE,
  });
  const succeed = async (...args: string[]) => {
    const { code, stdout, stderr } = await quadmill(args, { cwd });
    expect({ code, said: code === 0 ? "" : stdout + stderr }).toEqual({ code: 0, said: "" });
    return stdout;
  };
  /** Less what must differ between two places: their names, their files' times, and which duplicate named a copy. */
  const graph = async () =>
    withoutProvenance((await succeed("export")).replaceAll(place.root, "ROOT").split("\n")).map((line) =>
      line
        .replace(/(modified_time>) \S+/, "$1")
        .replace(/(\/path> "\S*ROOT\/out\/).*(\.\w{16}\.txt")/, "$1$2"),
    );
  return { cwd, succeed, graph };
}

async function crashAgainstUndisturbed(newPlace, server?) {
  const [disturbed, calm] = [await newPlace(), await newPlace()];
  const [crashing, undisturbed] = [commandsOn(disturbed, server?.store), commandsOn(calm)];
  const written = new Set<string>();
  const put = async (round) => {
    await Promise.all([disturbed.put(filesOf(round)), calm.put(filesOf(round))]);
    for (const text of Object.values(filesOf(round))) written.add(text);
  };
  const started = async () => {
    const running = spawnQuadmill(["ingest"], { cwd: crashing.cwd });
    // Loading Node takes much of a short run, and a kill there tests nothing. The spool is made as the run begins.
    const spools = () =>
      existsSync(join(crashing.cwd, ".quadmill/tmp")) ? readdirSync(join(crashing.cwd, ".quadmill/tmp")) : [];
    const before = spools();
    while (running.child.exitCode === null && spools().every((name) => before.includes(name)))
      await setTimeout(2);
    return { ...running, atMs: performance.now() };
  };

  await put(0);
  const first = await started();
  await first.ended;
  let spanMs = performance.now() - first.atMs;
  let kills = 0;
  const moments = fc.sample(fc.noBias(fc.nat(1000)), { seed, numRuns: 10 * rounds });
  for (let round = 1; kills < rounds; round++) {
    expect(round).toBeLessThan(moments.length);
    await put(round);
    const { child, ended } = await started();
    await setTimeout((spanMs * moments[round]) / 1000);
    const serverToo = server && round % 3 === 0;
    if (serverToo) await server.kill();
    child.kill("SIGKILL");
    const { signal } = await ended;
    if (serverToo) await server.restart();
    // Kept such that most kills land, and some only just: the run's last stages are the ones that delete.
    spanMs *= signal === "SIGKILL" ? 1.04 : 0.85;
    if (signal === "SIGKILL") kills++;
    if (round % 25 === 0) await crashing.succeed("ingest");
  }

  await crashing.succeed("ingest");
  await undisturbed.succeed("ingest");
  const archived = Object.entries(await disturbed.texts("out")).filter(
    ([key]) => !key.startsWith(".quadmill-tmp/"),
  );
  expect(new Set(archived.map(([, text]) => text))).toEqual(written);
  // A kill can leave the record of a held file without its file. It holds no content, and is cleared a minute later.
  const left = Object.keys(await disturbed.texts("in"));
  expect(left.filter((key) => !/^\.keep$|^\.quadmill-held\/.*\.json$/.test(key))).toEqual([]);
  const graph = await undisturbed.graph();
  expect(graph.filter((line) => line.endsWith("<urn:quadmill:rule:uses> ."))).not.toEqual([]);
  expect(graph.filter((line) => line.includes("owl#sameAs"))).not.toEqual([]);
  expect(await crashing.graph()).toEqual(graph);
  await crashing.succeed("verify");
  expect(readdirSync(join(crashing.cwd, ".quadmill/tmp"))).toEqual([]);
  const manifests = (await crashing.succeed("runs", "--json", "--limit", "1000"))
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(manifests.filter(({ status }) => status === "running")).toEqual([]);
  expect(manifests.flatMap(({ errors }) => errors.map(({ code }) => code))).toContain("killed");

  if (server) return;
  rmSync(join(crashing.cwd, ".quadmill"), { recursive: true });
  await crashing.succeed("rebuild");
  expect(await crashing.graph()).toEqual(graph);
}

test("kills of a run that empties a folder lose nothing", options, () => crashAgainstUndisturbed(folders));

// Random kills seldom land in the few milliseconds between a delete and its commit.
const DIE_AFTER_A_DELETE = `import fs from "node:fs/promises";
import { syncBuiltinESMExports } from "node:module";
const { rename } = fs;
fs.rename = async (from, to) => {
  await rename(from, to);
  if (to.includes(".quadmill-held")) process.kill(process.pid, "SIGKILL");
};
syncBuiltinESMExports();`;

test("what was deleted just before a kill is consumed, with its ledger or without", options, async () => {
  const place = folders();
  const { cwd, succeed, graph } = commandsOn(place);
  place.put({ "a.txt": "one" });
  const env = { NODE_OPTIONS: `--import=data:text/javascript,${encodeURIComponent(DIE_AFTER_A_DELETE)}` };
  expect((await quadmill(["ingest"], { cwd, env })).signal).toBe("SIGKILL");

  await succeed("rebuild", "--data-dir", "rebuilt");
  await succeed("ingest");
  for (const quads of [(await graph()).join("\n"), await succeed("export", "--data-dir", "rebuilt")])
    expect(quads.match(/(?<=#state> <\S+#)\w+/g)).toEqual(["Consumed"]);
});

describeWith(["minio"], "on a versioned bucket", () => {
  test("kills lose nothing", options, async () => {
    const minio = await sharedMinio();
    await crashAgainstUndisturbed(() => buckets(minio));
  });
});

describeWith(["oxigraph"], "with an Oxigraph server", () => {
  test("kills of the run and of the server lose nothing", options, async () => {
    const server = await startOxigraph();
    onTestFinished(() => server.stop());
    await crashAgainstUndisturbed(folders, server);
  });
});
