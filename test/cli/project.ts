import { existsSync } from "node:fs";
import { join } from "node:path";
import { vi } from "vitest";
import { quadmill } from "../support/cli.js";
import { scratch } from "../support/scratch.js";

/** Fails on a file that says "bad". On one that says "wait", it makes `waiting` and goes on once there is a `go`. */
const STEP = `
import { existsSync, writeFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
export default {
  type: "check",
  async run({ file, signal }) {
    const text = String(await file.bytes());
    if (text === "bad") throw Object.assign(new Error("this file is bad"), { permanent: true });
    if (!text.startsWith("wait")) return;
    writeFileSync(new URL("waiting", import.meta.url), "");
    while (!existsSync(new URL("go", import.meta.url))) await setTimeout(20, undefined, { signal });
  },
};`;

/** JSON is YAML. A source reads the folder of its name, and runs no step unless its pipeline is "checked". */
export const configuration = (sources: object[], more = {}) =>
  JSON.stringify({
    sources: sources.map((source) => ({ input_path: source.name, pipeline: "none", ...source })),
    ...(sources.some((source) => source.pipeline === "checked") && {
      pipelines: { checked: { steps: [{ id: "check", type: "./check.mjs" }] } },
    }),
    ...more,
  });

export const until = <T>(check: () => T) => vi.waitUntil(check, { timeout: 60_000, interval: 25 });

/** A folder with a configuration, and a way to run commands in it. */
export function project(sources: object[], files = {}, more = {}) {
  const cwd = scratch({ "quadmill.yaml": configuration(sources, more), "check.mjs": STEP, ...files });
  return {
    cwd,
    run: (...args: string[]) => quadmill(args, { cwd }),
    stepWaits: () => until(() => existsSync(join(cwd, "waiting"))),
  };
}
