// Node takes about a millisecond to load a module, and a command would need 600. So these scripts and the steps are
// replaced in dist/ by ones that only load a chunk, through src/load-chunk.ts. They share dist/chunks/, so each class
// exists once. The other scripts that tsc wrote there are for tests and training, and are not published.
import { execFile } from "node:child_process";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { build } from "rolldown";
import { CHILD_FLAGS } from "../dist/pipeline/process/child-flags.js";
import { registry } from "../dist/steps/registry.js";
import { chunkScript, isRequired } from "./chunk-script.js";
import { licencesOf } from "./licences.js";

/** The library, and what is started by its path. Tests reach the command's timers through the last. */
const SCRIPTS = [
  "index",
  "cli/main",
  "daemon/ingester-process",
  "daemon/reader-process",
  "pipeline/process/child-main",
  "pipeline/process/watchdog",
  "rules/worker",
  "store/embedded/worker",
  "workspace/hash-thread",
  "queue/timing",
];

/** Plain JavaScript that most processes load. Every other package is left to Node. */
const BUNDLED =
  `birpc commander fastest-levenshtein n3 node-cron p-limit p-map p-retry picomatch uuid yaml zod`.split(" ");

const root = resolve(import.meta.dirname, "..");
const { dependencies, peerDependencies } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
const steps = Object.values(registry).map((url) => /.*\/dist\/(.*)\.js$/.exec(url)[1]);
const entries = [...SCRIPTS, ...steps];
const external = Object.keys({ ...dependencies, ...peerDependencies }).filter(
  (name) => !BUNDLED.includes(name),
);

const { output } = await build({
  cwd: root,
  write: false,
  input: Object.fromEntries(entries.map((entry) => [entry, `src/${entry}.ts`])),
  external: (id) => external.some((name) => id === name || id.startsWith(`${name}/`)),
  platform: "node",
  preserveEntrySignatures: "allow-extension",
  // N3.js names its modules there, so only those that we use are taken.
  resolve: { mainFields: ["module", "main"] },
  output: {
    entryFileNames: ({ name }) => `${name.replaceAll("/", "-")}.js`,
    chunkFileNames: "[name]-[hash].js",
    comments: false,
  },
});
const chunks = new Map(output.map((chunk) => [chunk.fileName, chunk]));

/** The chunks and packages that these chunks lead to. */
function reachedFrom(starts, importsOf) {
  const reached = new Set(starts);
  for (const name of reached)
    if (chunks.has(name)) importsOf(chunks.get(name)).forEach((each) => reached.add(each));
  return [...reached];
}

function entryScript({ name, fileName, code, exports }) {
  const packages = reachedFrom([fileName], ({ imports }) => imports).filter(
    (each) => !chunks.has(each) && !isRequired(each),
  );
  return [
    ...(/^#!.*/.exec(code) ?? []),
    `import { loadChunk } from "${"../".repeat(name.split("/").length - 1) || "./"}load-chunk.js";`,
    ...packages.map((each, n) => `import * as package${n} from "${each}";`),
    `const chunk = loadChunk("./${fileName}", { ${packages.map((each, n) => `"${each}": package${n}`).join(", ")} });`,
    ...exports.map((each, n) => `const export${n} = chunk.${each};\nexport { export${n} as ${each} };`),
    "",
  ].join("\n");
}

rmSync(join(root, "dist/chunks"), { recursive: true, force: true });
mkdirSync(join(root, "dist/chunks"));
for (const chunk of output) {
  if (reachedFrom(chunk.imports, ({ imports }) => imports).includes(chunk.fileName))
    throw new Error(
      `${chunk.fileName} imports itself by way of other chunks. Look for a cycle of imports in src/.`,
    );
  writeFileSync(join(root, "dist/chunks", chunk.fileName), chunkScript(chunk));
  if (chunk.isEntry) writeFileSync(join(root, "dist", `${chunk.name}.js`), entryScript(chunk));
}

const compile = (flags, names) =>
  promisify(execFile)(process.execPath, [
    ...flags,
    join(root, "scripts/compile-chunks.js"),
    ...names.filter((name) => chunks.has(name)),
  ]);
const ofSteps = output.filter(
  ({ isEntry, name }) => isEntry && (steps.includes(name) || name.startsWith("pipeline/")),
);
await Promise.all([
  compile([], [...chunks.keys()]),
  compile(
    CHILD_FLAGS,
    reachedFrom(
      ofSteps.map(({ fileName }) => fileName),
      (chunk) => [...chunk.imports, ...chunk.dynamicImports],
    ),
  ),
]);

const inputs = output.flatMap(({ moduleIds = [] }) => moduleIds.filter((id) => !id.startsWith("\0")));
writeFileSync(join(root, "dist/chunks/licenses.txt"), licencesOf(inputs));
// The flags of the steps' processes differ from one machine to the next.
const unpublished = ["/chunks/*--max-old-space-size*"];
const published = ["load-chunk.js", "chunks/*", "console/*", ...entries.map((entry) => `${entry}.js`)];
writeFileSync(
  join(root, "dist/.npmignore"),
  ["*.js", ".tsbuildinfo", ...published.map((path) => `!/${path}`), ...unpublished, ""].join("\n"),
);
