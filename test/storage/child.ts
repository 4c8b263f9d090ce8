import { spawnSync } from "node:child_process";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";

const built = pathToFileURL(createRequire(import.meta.url).resolve("#dist/storage/open.js")).href;

const PRELUDE = `
  import fs from "node:fs";
  import { execFileSync } from "node:child_process";
  import { Readable } from "node:stream";
  import { text } from "node:stream/consumers";
  import { createHash } from "node:crypto";
  import { openArchive, openInput, openRemover, storageAt } from ${JSON.stringify(built)};
  const { signal } = new AbortController();
  const scope = { recursive: true, include: [], exclude: [], without: [] };
  const given = JSON.parse(process.argv[1]);
  const failure = (work) => work.then(() => undefined, ({ name, code, message }) => ({ name, code, message }));
  const expectedOf = (storage, key) => storage.read(key, async ({ version, body }) =>
    ({ key, version, sha256: createHash("sha256").update(await text(body)).digest("hex") }), signal);
`;

/** Mounts made by a child started so are its own, and end with it. */
export const OWN_MOUNTS = ["unshare", "--map-root-user", "--mount"];

export const canMount = () =>
  spawnSync(OWN_MOUNTS[0], [...OWN_MOUNTS.slice(1), "mount", "-t", "tmpfs", "none", "/tmp"]).status === 0;

/** Runs the body of an async function against the built code, in a process of its own. */
export function inChild(body: string, given: unknown, wrapper: string[] = []) {
  const script = `${PRELUDE} console.log(JSON.stringify(await (async () => { ${body} })() ?? null));`;
  const [program, ...args] = [...wrapper, process.execPath, "--input-type=module", "-e", script];
  const child = spawnSync(program, [...args, JSON.stringify(given)], { encoding: "utf8", timeout: 60_000 });
  if (child.signal === "SIGKILL") return "killed";
  if (child.status !== 0)
    throw new Error(`The child ended with ${child.signal ?? child.status}: ${child.stderr}`);
  return JSON.parse(child.stdout);
}
