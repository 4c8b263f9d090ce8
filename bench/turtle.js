// Ingests one large Turtle file with the built command, removes it, and checks that all of it is retracted.
//   npm run build && node bench/turtle.js [TRIPLES]
// Memory is the resident size of the command and all its descendants, summed, sampled from /proc (Linux only).
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";

const TARGET_MB = 500;
const SAMPLE_MS = 20;
const TRIPLES_A_RECORD = 10;
const NAMESPACE = "https://example.org/bench/";

const records = Math.ceil(Number(process.argv[2] ?? 1_000_000) / TRIPLES_A_RECORD);
const triples = records * TRIPLES_A_RECORD;
const command = join(import.meta.dirname, "../dist/cli/main.js");
const folder = mkdtempSync(join(tmpdir(), "quadmill-bench-"));
const file = join(folder, "in/large.ttl");

function* turtle() {
  yield `@prefix : <${NAMESPACE}> .\n@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .\n`;
  for (let n = 0; n < records; n++) {
    yield `:item${n} a :Item ; :name "Item ${n}"@en ; :note "Stock item number ${n}, as counted in the spring." ;
  :count ${n} ; :price ${n}.25 ; :added "${2000 + (n % 25)}-01-15"^^xsd:date ; :after :item${(n * 7919) % records} ;
  :shelf [ :aisle ${n % 40} ; :label "S-${n}" ] .\n`;
  }
}

function residentBytes(pid) {
  try {
    const own = Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1] ?? 0) * 1024;
    const children = readdirSync(`/proc/${pid}/task`).flatMap(
      (task) => readFileSync(`/proc/${pid}/task/${task}/children`, "utf8").match(/\d+/g) ?? [],
    );
    return children.reduce((sum, child) => sum + residentBytes(child), own);
  } catch (error) {
    // It ended while it was being read.
    if (["ENOENT", "ESRCH"].includes(error.code)) return 0;
    throw error;
  }
}

/** Gives the peak in MB. */
async function quadmill(args, onLine = () => {}) {
  const child = spawn(process.execPath, [command, ...args], {
    cwd: folder,
    stdio: ["ignore", "pipe", "inherit"],
  });
  let peak = 0;
  const sampler = setInterval(() => (peak = Math.max(peak, residentBytes(child.pid))), SAMPLE_MS);
  createInterface(child.stdout).on("line", onLine);
  const [code] = await once(child, "close");
  clearInterval(sampler);
  if (code !== 0) throw new Error(`quadmill ${args.join(" ")} exited with ${code}`);
  if (peak === 0) throw new Error("memory cannot be measured without /proc");
  return Math.round(peak / 1e6);
}

async function measure(name, expected) {
  const start = performance.now();
  const peakMb = await quadmill(["ingest", "in", "--json"]);
  const seconds = ((performance.now() - start) / 1000).toFixed(1);
  let found = 0;
  await quadmill(["export"], (line) => (found += line.includes(`<${NAMESPACE}`)));
  const ok = found === expected && peakMb < TARGET_MB;
  console.log(
    `${name}: ${peakMb} MB at peak (target: under ${TARGET_MB}), ${seconds} s, ${found} of the file's triples in the graph${ok ? "" : ": FAILED"}`,
  );
  if (!ok) process.exitCode = 1;
}

try {
  mkdirSync(join(folder, "in"));
  await writeFile(file, turtle());
  // A folder that has become empty may be taken for one that is not mounted.
  await writeFile(join(folder, "in/other.txt"), "This file stays.");
  console.log(`${triples} triples, ${Math.round(statSync(file).size / 1e6)} MB of Turtle`);
  await measure("ingest", triples);
  rmSync(file);
  await measure("retract", 0);
} finally {
  rmSync(folder, { recursive: true, force: true });
}
