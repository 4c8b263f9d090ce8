// compile-chunks.js CHUNK…: stores V8's code for each, for processes with the flags that this one has.
import { mkdirSync, writeFileSync } from "node:fs";
import { setFlagsFromString } from "node:v8";
import { cacheFolder, compile } from "../dist/load-chunk.js";

const names = process.argv.slice(2).map((name) => `./${name}`);
// V8 would leave each function until it is called. The flag is put back, since the code is marked with the flags.
setFlagsFromString("--no-lazy");
const scripts = names.map((name) => compile(name));
setFlagsFromString("--lazy");
mkdirSync(cacheFolder(), { recursive: true });
for (const [index, name] of names.entries())
  writeFileSync(`${cacheFolder()}${name}.bin`, scripts[index].createCachedData());
