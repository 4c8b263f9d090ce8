// The default pipeline: on many small notes, on one long text, and what a daemon holds afterwards.
import assert from "node:assert/strict";
import { mkdirSync, readdirSync, readFileSync, statSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { benchFolder, startDaemon } from "./support/daemon.js";
import { inTurn, measure, median, QUADMILL, treeMegabytes } from "./support/measure.js";
import { longText, notes } from "./support/notes.js";
import { RELEASE, releaseCommand } from "./support/release.js";
import { bounded, row } from "./support/rows.js";
import { fresh, fromPypi } from "./support/tools.js";

const COUNT = 10_000;
const WORK = "10,000 notes of 2 KB, default";

const bytesIn = (folder) =>
  readdirSync(folder).reduce((sum, name) => sum + statSync(join(folder, name)).size, 0);

/** A first run, with the CPU time of its main thread, and the size of its ledger over that of the files. */
async function firstRun(command, folder, files) {
  const data = fresh("data");
  let mainMs = 0;
  const onSample = (pid) =>
    (mainMs = Number.parseInt(readFileSync(`/proc/${pid}/task/${pid}/schedstat`, "utf8")) / 1e6);
  const result = await measure([...command, "ingest", folder, "--json", "--data-dir", data], { onSample });
  assert.equal(JSON.parse(result.stdout).counts.ingested, files);
  return { ...result, mainMs, ledgerTimes: statSync(join(data, "ledger.sqlite")).size / bytesIn(folder) };
}

async function peer(name, spec, folder, ...args) {
  const python = join(await fromPypi(`${name}-notes`, [spec]), "python");
  const script = fileURLToPath(new URL(`peers/${name}_notes.py`, import.meta.url));
  return async () => {
    const state = fresh("state");
    mkdirSync(state);
    const result = await measure([python, script, folder, state, ...args]);
    assert(Number(result.stdout) >= COUNT, `${name} left out some notes`);
    return result;
  };
}

export async function smallNotes(rounds) {
  const [folder, release] = [await notes(COUNT), await releaseCommand()];
  const llama = (workers) => peer("llamaindex", "llama-index-core==0.14.26", folder, String(workers));
  const peers = {
    "LlamaIndex, one process": await llama(1),
    "LlamaIndex, a worker a core": await llama(availableParallelism()),
    CocoIndex: await peer("cocoindex", "cocoindex==1.0.26", folder),
  };
  const runs = [];
  const [ours, before, ...theirs] = await inTurn(rounds, [
    async (round) => (runs[round] = await firstRun(QUADMILL, folder, COUNT)),
    () => firstRun(release, folder, COUNT),
    ...Object.values(peers),
  ]);
  return [
    row(WORK, ours, `commit ${RELEASE}`, before, { atMost: 1 / 3.5 }),
    ...Object.keys(peers).map((name, n) => row("the same", ours, name, theirs[n], { atMost: 1 })),
    bounded("its main thread", median(runs.map(({ mainMs }) => mainMs)) / COUNT, "ms a file", 1),
    bounded("its ledger", median(runs.map(({ ledgerTimes }) => ledgerTimes)), "times the text", 2.5),
  ];
}

export async function text() {
  const short = await firstRun(QUADMILL, await longText(10), 1);
  const long = await firstRun(QUADMILL, await longText(100), 1);
  return [
    row("one text of 100 MB, default", long, "one of 10 MB", short, { atMost: 12 }),
    bounded("its ledger", long.ledgerTimes, "times the text", 2.5),
  ];
}

export async function idle() {
  const sources = [{ name: "notes", input_path: await notes(COUNT) }];
  const daemon = await startDaemon(benchFolder(), { sources });
  await Promise.all([daemon.nextRun(), daemon.request("/api/sources/notes/runs", { method: "POST" })]);
  for (const path of ["/api/sources", "/api/search?q=note"]) await daemon.request(path);
  await setTimeout(60_000);
  const megabytes = treeMegabytes(daemon.pid);
  await daemon.stop();
  return [bounded("a daemon, a minute after it ingested 10,000 notes", megabytes, "MB", 250)];
}
