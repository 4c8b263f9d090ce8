// Loads what scripts/bundle.js made. Node 20 keeps no compiled code for ES modules, and takes about a millisecond to
// find and link each. So a chunk is a plain script, whose value is its imports and a function of them.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
import { Script } from "node:vm";

type Exports = Record<string, unknown>;

interface Chunk {
  /** "./name" is a chunk, "require:name" is for `require`, and any other is for `import`. */
  imports: string[];
  run: (meta: { url: string }, load: typeof importLater, ...imported: unknown[]) => Exports;
  exports?: Exports;
}

const FOLDER = new URL("chunks/", import.meta.url);
const STEPS = new URL("steps/", import.meta.url).href;
const PATH = fileURLToPath(FOLDER);
const REQUIRE = "require:";

const require = createRequire(import.meta.url);
const chunks = new Map<string, Chunk>();
const packages = new Map<string, unknown>();

/** Compiled code is only for the Node that made it, with the same flags. V8 checks that too. */
export function cacheFolder(): string {
  const flags = process.execArgv.filter((flag) => flag.startsWith("--max-old-space-size"));
  return `${PATH}${[process.version, process.platform, process.arch, ...flags].join("-")}/`;
}

const CACHE = cacheFolder();

function cached(name: string): Buffer | undefined {
  try {
    return readFileSync(`${CACHE}${name}.bin`);
  } catch {
    return undefined;
  }
}

export function compile(name: string, cachedData?: Buffer): Script {
  const filename = PATH + name.slice("./".length);
  return new Script(readFileSync(filename, "utf8"), { filename, cachedData });
}

function chunkNamed(name: string): Chunk {
  let chunk = chunks.get(name);
  if (!chunk) chunks.set(name, (chunk = compile(name, cached(name)).runInThisContext() as Chunk));
  return chunk;
}

function evaluate(name: string): unknown {
  if (name.startsWith(REQUIRE)) return require(name.slice(REQUIRE.length));
  if (!name.startsWith("./")) return packages.get(name);
  const chunk = chunkNamed(name);
  return (chunk.exports ??= chunk.run(
    { url: FOLDER.href + name },
    importLater,
    ...chunk.imports.map(evaluate),
  ));
}

/** A chunk's `import()`. */
async function importLater(name: string): Promise<unknown> {
  // A built-in step's entry would only lead back here.
  if (name.startsWith(STEPS)) name = `./steps-${name.slice(STEPS.length).replaceAll("/", "-")}`;
  if (!name.startsWith("./")) return import(name);
  const needed = new Set([name]);
  for (const each of needed) {
    const chunk = each.startsWith("./") ? chunkNamed(each) : undefined;
    if (chunk && !chunk.exports) for (const imported of chunk.imports) needed.add(imported);
  }
  const missing = [...needed].filter((each) => !each.startsWith("./") && !each.startsWith(REQUIRE));
  await Promise.all(missing.map(async (each) => packages.set(each, await import(each))));
  return evaluate(name);
}

/** For an entry, which has imported every package that its chunk needs. */
export function loadChunk(name: string, imported: Record<string, unknown>): Exports {
  for (const [specifier, namespace] of Object.entries(imported)) packages.set(specifier, namespace);
  return evaluate(name) as Exports;
}
