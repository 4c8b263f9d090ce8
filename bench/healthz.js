// How soon /healthz answers while files are ingested, a runaway query is being timed out, and a console polls.
// Usage: node bench/healthz.js [FILES]
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { benchFolder, noteText, startDaemon } from "./support/daemon.js";

const FILES = Number(process.argv[2] ?? 10_000);
const TARGET_MS = 100;
const PROBE_EVERY_MS = 20;

// It needs no data, so it runs away from the first moment: 10^12 solutions.
const digits = Array.from({ length: 12 }, (_, n) => `VALUES ?v${n} { 0 1 2 3 4 5 6 7 8 9 }`);
const RUNAWAY = `SELECT (COUNT(*) AS ?n) { ${digits.join(" ")} }`;

const folder = benchFolder();
for (let n = 0; n < FILES; n++) writeFileSync(join(folder, "in", `${n}.md`), noteText(n));
const daemon = await startDaemon(folder, {
  query: { timeout: "2s" },
  sources: [{ name: "in", input_path: "in" }],
});
await daemon.request("/healthz");

let ingesting = true;
const meanwhile = async (work) => {
  while (ingesting) await work();
};

// Probes leave on the clock, whether or not the last was answered, so that a stall counts for as long as it lasts.
const probes = [];
const probing = setInterval(() => {
  const sent = performance.now();
  probes.push(daemon.request("/healthz").then(() => performance.now() - sent));
}, PROBE_EVERY_MS);

let timeouts = 0;
const [run] = await Promise.all([
  daemon.nextRun().finally(() => {
    ingesting = false;
    clearInterval(probing);
  }),
  daemon.request("/api/sources/in/runs", { method: "POST" }),
  meanwhile(async () => {
    const response = await fetch(`${daemon.url}/sparql?${new URLSearchParams({ query: RUNAWAY })}`);
    const { code } = await response.json();
    if (code !== "query_timeout")
      throw new Error(`the runaway query was answered with ${response.status} ${code}`);
    timeouts++;
  }),
  meanwhile(() =>
    Promise.all([
      ...["/api/sources", "/metrics", "/api/search?q=harbour"].map((path) => daemon.request(path)),
      setTimeout(1000),
    ]),
  ),
]);
const times = (await Promise.all(probes)).sort((a, b) => a - b);
await daemon.stop();

const percentile = (p) => times[Math.ceil((p / 100) * times.length) - 1];
const met = percentile(99) <= TARGET_MS && run.counts.ingested === FILES;
console.log(
  `${run.counts.ingested} files ingested in ${(run.ms / 1000).toFixed(1)} s; ${timeouts} queries timed out`,
);
console.log(
  `/healthz, ${times.length} probes: ${[50, 99, 100].map((p) => `p${p} ${percentile(p).toFixed(1)} ms`).join(", ")}`,
);
console.log(`p99 within ${TARGET_MS} ms: ${met ? "met" : "MISSED"}`);
process.exitCode = met ? 0 : 1;
