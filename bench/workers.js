// Four workers against one, on a step that mostly waits. Needs `npm run build`, and valkey-server on PATH.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { cpus, loadavg, tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { median, QUADMILL } from "./support/measure.js";
import { freePort } from "./support/servers.js";

const [FILES, WAIT_MS, PROCESSES, TARGET] = [160, 500, 2, 3.2];
const rounds = Number(parseArgs({ options: { rounds: { type: "string", default: "3" } } }).values.rounds);
const [, main] = QUADMILL;
const cwd = mkdtempSync(join(tmpdir(), "quadmill-bench-"));
const children = new Set();
process.on("SIGINT", () => process.exit(130));
process.on("exit", () => {
  for (const child of children) child.kill("SIGKILL");
  rmSync(cwd, { recursive: true, force: true, maxRetries: 3 });
});

function start(program, args) {
  const child = spawn(program, args, { cwd });
  const said = { stdout: "", stderr: "" };
  for (const name of Object.keys(said)) child[name].on("data", (text) => (said[name] += text));
  children.add(child);
  const ended = once(child, "close").then(() => children.delete(child));
  const until = (name, words) =>
    new Promise((resolve, reject) => {
      child[name].on("data", () => said[name].includes(words) && resolve());
      ended.then(() => reject(new Error(`${program} ended:\n${said.stdout}${said.stderr}`)), reject);
    });
  return { child, said, ended, until };
}

async function secondsWith(count) {
  const workers = Array.from({ length: count }, () => start(process.execPath, [main, "worker"]));
  await Promise.all(workers.map(({ until }) => until("stderr", "worker started")));
  const began = performance.now();
  const run = start(process.execPath, [
    main,
    "ingest",
    "--json",
    "--data-dir",
    mkdtempSync(join(cwd, "data-")),
  ]);
  await run.ended;
  const seconds = (performance.now() - began) / 1000;
  if (run.child.exitCode !== 0 || JSON.parse(run.said.stdout).steps.wait.executed !== FILES)
    throw new Error(`The run did not do its work:\n${run.said.stderr}`);
  for (const { child } of workers) child.kill("SIGTERM");
  await Promise.all(workers.map(({ ended }) => ended));
  return seconds;
}

const port = await freePort();
await start("valkey-server", ["--bind", "127.0.0.1", "--port", `${port}`, "--save", ""]).until(
  "stdout",
  "Ready to accept",
);

mkdirSync(join(cwd, "in"));
for (let n = 0; n < FILES; n++) writeFileSync(join(cwd, "in", `${n}.txt`), `File ${n}\n`.repeat(400));
writeFileSync(
  join(cwd, "wait.js"),
  `export default { type: "wait", async run({ file }) {
    const { length } = await file.bytes();
    await new Promise((resolve) => setTimeout(resolve, ${WAIT_MS}));
    return { value: length };
  } };`,
);
const config = {
  queue: { redis_url: `redis://127.0.0.1:${port}` },
  processes: PROCESSES,
  sources: [{ name: "in", input_path: "in", pipeline: "wait" }],
  pipelines: { wait: { steps: [{ id: "wait", type: "./wait.js" }] } },
};
writeFileSync(join(cwd, "quadmill.yaml"), JSON.stringify(config));

const times = { 1: [], 4: [] };
for (let round = 0; round < rounds; round++)
  for (const count of [1, 4]) times[count].push(await secondsWith(count));

const ratio = median(times[1]) / median(times[4]);
console.log(`${FILES} files, a step that waits ${WAIT_MS} ms, ${PROCESSES} processes a worker`);
console.log(
  `${cpus().length} x ${cpus()[0].model}, Node ${process.version}, load ${loadavg()[1].toFixed(1)}`,
);
for (const [count, all] of Object.entries(times))
  console.log(`${count} worker(s): ${median(all).toFixed(1)} s (${all.map((s) => s.toFixed(1)).join(", ")})`);
console.log(`ratio ${ratio.toFixed(2)}, target ${TARGET}: ${ratio >= TARGET ? "met" : "MISSED"}`);
process.exit(ratio >= TARGET ? 0 : 1);
