import { execFileSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { kept } from "./tools.js";

export const RELEASE = "2e1c70e";

/** The command of the release, built from this repository's history. */
export async function releaseCommand() {
  const folder = await kept(`release-${RELEASE}`, (cwd) => {
    mkdirSync(cwd);
    const repository = fileURLToPath(new URL("../..", import.meta.url));
    const input = execFileSync("git", ["archive", RELEASE], { cwd: repository, maxBuffer: 2 ** 30 });
    execFileSync("tar", ["-x"], { cwd, input });
    for (const args of [
      ["ci", "--ignore-scripts"],
      ["rebuild", "better-sqlite3"],
      ["run", "prepare"],
    ])
      execFileSync("npm", args, { cwd, stdio: ["ignore", 2, 2] });
  });
  return [process.execPath, join(folder, "dist/cli/main.js")];
}
