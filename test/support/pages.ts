// The manual's examples, for tests to run as a reader would.
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { entry } from "./cli.js";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));

/** A page's code blocks. One that follows "`name`:" is that file. */
export function blocksOf(page: string) {
  const text = readFileSync(join(ROOT, page), "utf8");
  const blocks = [...text.matchAll(/(?:`([\w./-]+)`:\n\n)?^```(\w+)\n(.*?)^```/gms)];
  const all = (language: string) => blocks.filter((block) => block[2] === language).map((block) => block[3]);
  return {
    files: Object.fromEntries(blocks.filter(([, name]) => name).map(([, name, , code]) => [name, code])),
    all,
    first: (language: string) => all(language)[0],
  };
}

/** Runs a script in which `quadmill` is the built command. */
export function shell(cwd: string, script: string) {
  const env = { ...process.env, NODE: process.execPath, MAIN: entry() };
  return spawnSync("sh", ["-ec", `quadmill() { "$NODE" "$MAIN" "$@"; }\n${script}`], {
    cwd,
    env,
    encoding: "utf8",
  });
}
