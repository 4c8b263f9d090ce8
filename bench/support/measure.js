import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

const SAMPLE_MS = 50;
const TICKS_PER_SECOND = 100;

export const QUADMILL = [process.execPath, fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url))];

/** The resident memory of a process and of all below it, from /proc. */
export function treeMegabytes(pid) {
  try {
    const own =
      Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1] ?? 0) * 1024e-6;
    const children = readdirSync(`/proc/${pid}/task`).flatMap(
      (task) => readFileSync(`/proc/${pid}/task/${task}/children`, "utf8").match(/\d+/g) ?? [],
    );
    return children.reduce((sum, child) => sum + treeMegabytes(child), own);
  } catch {
    // It has just ended.
    return 0;
  }
}

/** The user and system time of the child processes that have ended, and of theirs. */
export function childrenCpuSeconds() {
  const fields = readFileSync("/proc/self/stat", "utf8").split(") ")[1].split(" ");
  return (Number(fields[13]) + Number(fields[14])) / TICKS_PER_SECOND;
}

/** Runs a command to its end: its wall time, its peak memory with its children's, and its output. */
export async function measure([program, ...args], { env, cwd, exitCodes = [0], onSample } = {}) {
  const start = performance.now();
  const child = spawn(program, args, {
    cwd,
    env: { ...process.env, ...env },
    stdio: ["ignore", "pipe", "pipe"],
  });
  const result = { megabytes: 0, stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"])
    child[name].setEncoding("utf8").on("data", (text) => (result[name] += text));
  const sampler = setInterval(() => {
    result.megabytes = Math.max(result.megabytes, treeMegabytes(child.pid));
    if (child.exitCode === null) onSample?.(child.pid);
  }, SAMPLE_MS);
  const [code] = await once(child, "close").finally(() => clearInterval(sampler));
  if (!exitCodes.includes(code))
    throw new Error(`${[program, ...args].join(" ")} ended with ${code}:\n${result.stderr.slice(-1000)}`);
  return { ...result, seconds: (performance.now() - start) / 1000 };
}

/** `quadmill ingest`, with its manifest. */
export async function ingest(args, options) {
  const result = await measure([...QUADMILL, "ingest", "--json", ...args], options);
  return { ...result, manifest: JSON.parse(result.stdout) };
}

export const median = (numbers) => numbers.toSorted((a, b) => a - b)[numbers.length >> 1];

/** Runs the sides in turn, so that all meet the same caches and noise. Gives each one's median time and highest peak. */
export async function inTurn(rounds, sides) {
  const results = sides.map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, side] of sides.entries()) results[index].push(await side(round));
  }
  return results.map((runs) => ({
    seconds: median(runs.map(({ seconds }) => seconds)),
    megabytes: Math.max(...runs.map(({ megabytes }) => megabytes)),
  }));
}
