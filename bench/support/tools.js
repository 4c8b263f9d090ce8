// Peers, servers and data go in one scratch folder, and are used again by later runs.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

export const SCRATCH = process.env.QUADMILL_BENCH_DIR ?? join(tmpdir(), "quadmill-bench");

/** A path in the scratch folder with nothing at it. */
export function fresh(name) {
  mkdirSync(SCRATCH, { recursive: true });
  rmSync(join(SCRATCH, name), { recursive: true, force: true });
  return join(SCRATCH, name);
}

/** Calls `make` with a fresh path, unless an earlier run did and finished. */
export async function kept(name, make) {
  const done = join(SCRATCH, `${name}.done`);
  if (!existsSync(done)) {
    console.error(`Preparing ${name} …`);
    await make(fresh(name));
    writeFileSync(done, "");
  }
  return join(SCRATCH, name);
}

const run = (program, ...args) => execFileSync(program, args, { stdio: ["ignore", 2, 2] });

export async function fromConda(program, spec) {
  const create = [
    "create",
    "--yes",
    "--quiet",
    "--override-channels",
    "--channel",
    "conda-forge",
    "--prefix",
  ];
  return join(await kept(program, (folder) => run("micromamba", ...create, folder, spec)), "bin", program);
}

/** The bin/ of a virtual environment. */
export async function fromPypi(name, specs) {
  const make = (folder) => {
    run("python3", "-m", "venv", folder);
    run(join(folder, "bin/pip"), "install", "--quiet", "--disable-pip-version-check", ...specs);
  };
  return join(await kept(name, make), "bin");
}
