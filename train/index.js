// Makes the files of models/ again. The same data gives the same bytes.
//   npm run train -- [--data FOLDER] [--tune] [TASK...]
import { existsSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    tune: { type: "boolean" },
    data: { type: "string", default: join(process.env.QUADMILL_TEST_DATA ?? "../shared/data", "gold") },
  },
});
const options = { ...values, teacher: process.env.QUADMILL_TEST_NER_MODEL };

/** In order: each model learns from the output of those before it. A module's default export, if any, is called. */
const TASKS = { words: "names/words.js", names: "names/index.js", relations: "relations/index.js" };

const unknown = positionals.find((task) => !Object.hasOwn(TASKS, task));
if (unknown) {
  console.error(`There is no task "${unknown}". The tasks are ${Object.keys(TASKS).join(", ")}.`);
  process.exit(2);
}

for (const [task, path] of Object.entries(TASKS)) {
  const url = new URL(path, import.meta.url);
  if ((positionals.length > 0 && !positionals.includes(task)) || !existsSync(url)) continue;
  console.log(`Training ${task}`);
  await (await import(url)).default?.(options);
}
