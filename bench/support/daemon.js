// Starts the built daemon in a folder of its own, for the benchmarks of the service.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { QUADMILL } from "./measure.js";

/** A folder with an empty `in`, removed when the benchmark ends. */
export function benchFolder() {
  const folder = mkdtempSync(join(tmpdir(), "quadmill-bench-"));
  process.on("exit", () => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  mkdirSync(join(folder, "in"));
  return folder;
}

/** About a kilobyte, which no other `n` gives. */
export const noteText = (n) =>
  `# Note ${n}\n\n${Array.from({ length: 20 }, (_, line) => `Order ${n * 20 + line} left the harbour on day ${n % 365}.`).join(" ")}\n`;

export async function startDaemon(folder, config) {
  writeFileSync(join(folder, "quadmill.yaml"), JSON.stringify(config));
  const child = spawn(QUADMILL[0], [QUADMILL[1], "daemon", "--port", "0"], {
    cwd: folder,
    stdio: ["ignore", "inherit", "pipe"],
  });
  const kill = () => child.kill("SIGKILL");
  const died = (code) => {
    throw new Error(`the daemon ended with ${code}`);
  };
  process.prependListener("exit", kill);
  child.on("exit", died);

  // A log line with a run's id or an error's code is the end of a run.
  createInterface({ input: child.stderr }).on("line", (line) => {
    if (!line.startsWith("{")) return console.error(line);
    const entry = JSON.parse(line);
    if (entry.url) child.emit("listening", entry.url);
    if (entry.source && (entry.run_id || entry.code)) child.emit("run", entry);
  });
  const [url] = await once(child, "listening");

  return {
    url,
    pid: child.pid,
    /** Resolves to the log line of the next run to end, which must succeed. */
    async nextRun() {
      const [run] = await once(child, "run");
      if (run.status !== "succeeded") throw new Error(`a run did not succeed: ${JSON.stringify(run)}`);
      return run;
    },
    async request(path, options) {
      const response = await fetch(url + path, options);
      const body = await response.text();
      if (!response.ok) throw new Error(`${path}: ${response.status} ${body}`);
      return body;
    },
    async stop() {
      child.off("exit", died).kill("SIGTERM");
      await once(child, "exit");
    },
  };
}
