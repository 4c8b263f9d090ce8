// Bundles the console into dist/console/, with the licences of the packages that end up in it.
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { build } from "esbuild";

const root = resolve(import.meta.dirname, "..");
const outdir = join(root, "dist/console");

rmSync(outdir, { recursive: true, force: true });
const { metafile } = await build({
  absWorkingDir: root,
  entryPoints: ["main.tsx", "style.css", "index.html", "icon.svg"].map((name) => `src/console/${name}`),
  loader: { ".html": "copy", ".svg": "copy" },
  outdir,
  bundle: true,
  // The editor is most of the code, and only its own page loads it.
  splitting: true,
  format: "esm",
  target: ["chrome123", "firefox121", "safari17.5"],
  minify: true,
  legalComments: "none",
  banner: { js: "/*! Licences of the bundled packages: licenses.txt */" },
  metafile: true,
  logLevel: "warning",
});

const packageOf = (path) => /.*node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(path)?.[1] ?? [];

/** A package that is itself a bundle names what it holds only in its source map. */
function packagesIn(input) {
  const map = resolve(root, `${input}.map`);
  const inner = existsSync(map) ? JSON.parse(readFileSync(map, "utf8")).sources : [];
  return [input, ...inner].flatMap(packageOf);
}

const yasqe = join(root, "node_modules/@zazuko/yasqe");

function notice(name) {
  const folder = [yasqe, root].map((base) => join(base, "node_modules", name)).find(existsSync);
  const { license, author } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const file = readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
  if (!file && license !== "MIT") throw new Error(`${name} is bundled, but has no licence file`);
  // YASQE declares the MIT licence and its author, but ships no copy of the text, which is also ours.
  const text = file
    ? readFileSync(join(folder, file), "utf8")
    : readFileSync(join(root, "LICENSE"), "utf8").replace(/^Copyright.*/m, `Copyright (c) ${author}`);
  return `${name} (${license})\n\n${text.trim()}\n`;
}

const bundled = [...new Set(Object.keys(metafile.inputs).flatMap(packagesIn))].sort();
writeFileSync(join(outdir, "licenses.txt"), bundled.map(notice).join(`\n${"-".repeat(80)}\n\n`));
