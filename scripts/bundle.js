// Node takes about a millisecond to load a module, and a command would need 600. So these scripts and the steps are
// replaced in dist/ by bundled ones. They share dist/chunks/, so each class exists once. The other scripts that tsc
// wrote there are for tests and training, and are not published.
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { build } from "rolldown";
import { registry } from "../dist/steps/registry.js";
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

rmSync(join(root, "dist/chunks"), { recursive: true, force: true });
const { output } = await build({
  cwd: root,
  input: Object.fromEntries(entries.map((entry) => [entry, `src/${entry}.ts`])),
  external: (id) => external.some((name) => id === name || id.startsWith(`${name}/`)),
  platform: "node",
  preserveEntrySignatures: "allow-extension",
  // N3.js names its modules there, so only those that we use are taken.
  resolve: { mainFields: ["module", "main"] },
  output: { dir: join(root, "dist"), chunkFileNames: "chunks/[name]-[hash].js", comments: false },
});
const inputs = output.flatMap(({ moduleIds = [] }) => moduleIds.filter((id) => !id.startsWith("\0")));
writeFileSync(join(root, "dist/chunks/licenses.txt"), licencesOf(inputs));
const published = ["chunks/*", "console/*", ...entries.map((entry) => `${entry}.js`)];
writeFileSync(
  join(root, "dist/.npmignore"),
  ["*.js", ".tsbuildinfo", ...published.map((path) => `!/${path}`), ""].join("\n"),
);
