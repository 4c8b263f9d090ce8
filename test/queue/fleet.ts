// A folder with a configuration, and the commands that run in it.
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, vi } from "vitest";
import { quadmill, spawnQuadmill } from "../support/cli.js";
import { scratch } from "../support/scratch.js";
import { startValkey } from "../support/valkey.js";

export const until = <T>(check: () => T) => vi.waitFor(check, { timeout: 90_000, interval: 50 });

/**
 * A plug-in whose `run` has this body. There, `note(text)` logs a line with the process that owns the step,
 * `gate()` waits until `fleet.open()`, and `say(text)` is a quad about the file.
 */
export const plugin = (type: string, body: string, traits = "") => `
import { appendFileSync, existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { DataFactory as rdf } from "n3";
const note = (text) => appendFileSync("notes", process.ppid + " " + text + "\\n");
const gate = async () => { while (!existsSync("gate")) await sleep(20); };
export default {
  type: "${type}", ${traits}
  async run({ file, inputs, params, ask }) {
    const say = (text) => rdf.quad(rdf.namedNode(file.iri), rdf.namedNode("urn:${type}"), rdf.literal(text));
    ${body}
  },
};`;

export async function fleet(files: Record<string, string | Uint8Array>, config: object, given = {}) {
  const env = { NODE_OPTIONS: `--import=${new URL("./short-timers.js", import.meta.url)}`, ...given };
  const valkey = await startValkey();
  const cwd = scratch(files);
  const configure = (name: string, changes: object) => {
    const whole = { queue: { redis_url: valkey.url }, processes: 1, ...config, ...changes };
    writeFileSync(join(cwd, name), JSON.stringify(whole));
    return ["--config", name];
  };
  configure("quadmill.yaml", {});
  const run = (...args: string[]) => quadmill(args, { cwd, env });
  const start = (...args: string[]) => spawnQuadmill(args, { cwd, env });

  return {
    ...{ cwd, valkey, configure, run, start },
    async worker(args: string[] = [], own = {}) {
      const worker = spawnQuadmill(["worker", ...args], { cwd, env: { ...env, ...own } });
      await until(() => expect(worker.output.stderr).toContain("worker started"));
      return { ...worker, pid: worker.child.pid! };
    },
    /** Starts a run. `manifest` resolves when it ends. */
    ingest(...args: string[]) {
      const running = start("ingest", "--json", ...args);
      const manifest = running.ended.then(({ stdout, stderr }) =>
        JSON.parse(stdout || JSON.stringify({ stderr })),
      );
      return { ...running, manifest };
    },
    async graph(...args: string[]) {
      const { stdout } = await run("export", "--graph", "http://ontology.naas.ai/graph/document", ...args);
      return stdout.split("\n").filter(Boolean).sort();
    },
    open: () => writeFileSync(join(cwd, "gate"), ""),
    notes() {
      const text = existsSync(join(cwd, "notes")) ? readFileSync(join(cwd, "notes"), "utf8") : "";
      return [...text.matchAll(/^(\d+) (.*)\n/gm)].map(([, pid, text]) => ({ pid: Number(pid), text }));
    },
    /** The files that are on their way through a folder. */
    payloads(folder: string) {
      const path = join(cwd, folder, ".quadmill/transfer");
      const entries = existsSync(path) ? readdirSync(path, { recursive: true, withFileTypes: true }) : [];
      return entries.filter((entry) => entry.isFile()).map(({ parentPath, name }) => join(parentPath, name));
    },
  };
}
