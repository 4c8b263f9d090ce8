import { rmSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { LINK, withResolve } from "./project.js";

const options = {
  seed: Number(process.env.QUADMILL_SEED ?? 20261225),
  numRuns: Math.ceil(Number(process.env.QUADMILL_HISTORIES ?? 20) / 4),
  endOnFailure: true,
};

/** Each can join, rival or change the class of several others. */
const ITEMS = [
  ...[
    "O Lee",
    "P Lee",
    "L Lee",
    "P Ann Lee",
    "P Dr Ann Lee",
    "P A. Lee",
    "P Bob Lee",
    "O Ann Lee",
    "O Lee Corp",
  ],
  ...[
    "O Lee Corp=LC",
    "O LEE CORP",
    "O Lee Inc",
    "O Lee Holdings",
    "O Lee Music",
    "O LC",
    "O Lee Arts Centre",
    "O LAC",
  ],
  ...[
    "urn:x:1 Lee Corp",
    "urn:x:2 Lee",
    "urn:x:3 Ann Lee",
    "urn:x:1 LAC",
    "urn:x:5 Absent",
    "urn:x:4 Lee Music Ltd",
    "O Lee Music Inc",
    "O Lee;O Lee Inc;owns",
    "O Lee Corp;O Lee;owns",
  ],
];
const FILES = {
  "one/.keep": "",
  "two/.keep": "",
  "l.rq": LINK,
  "a.csv": "Bob Lee,Absent,same\nAbsent,Lee Music,same\nLee,Lee Corp,different",
  "b.csv":
    "Lee Inc,Lee Corp,same\nLC,Absent,same\nA. Lee,Ann Lee,different\nLAC,Lee Corp,different\nLee Music,Lee Music Ltd,different",
};

const params = fc.constantFrom(
  {},
  { decisions: "a.csv" },
  { link: "l.rq" },
  { decisions: "b.csv", link: "l.rq" },
);
const path = fc.constantFrom(...["a", "b", "c"].flatMap((name) => [`one/${name}.txt`, `two/${name}.txt`]));
const edit = fc.oneof(
  { weight: 6, arbitrary: fc.record({ write: path, items: fc.shuffledSubarray(ITEMS, { maxLength: 5 }) }) },
  { weight: 2, arbitrary: fc.record({ remove: path }) },
  { weight: 1, arbitrary: fc.record({ params: fc.oneof(params, fc.constant(false)) }) },
);
const rounds = fc.array(
  fc.record({ edits: fc.array(edit, { minLength: 1, maxLength: 4 }), source: fc.constantFrom("one", "two") }),
  { minLength: 6, maxLength: 12 },
);
const settings = { sources: ["one", "two"].map((name) => ({ name, input_path: name })) };

async function run({ ingest }, ...sources: string[]) {
  for (const source of sources)
    expect((await ingest({ source, allow_mass_removal: true })).errors).toEqual([]);
}

test(
  "after any history, entities are what they are in a clean run",
  { timeout: 60_000 * options.numRuns },
  () =>
    fc.assert(
      fc.asyncProperty(params, rounds, async (first, history) => {
        let [lived, current] = [await withResolve(FILES, first, settings), first];
        for (const { edits, source } of history) {
          for (const { write, items, remove, params } of edits) {
            if (write) lived.write({ [write]: items.join(";") });
            else if (remove) rmSync(join(lived.dir, remove), { force: true });
            else {
              await lived.mill.close();
              [lived, current] = [await lived.reconfigure(params), params];
            }
          }
          await run(lived, source);
        }
        const clean = await lived.reconfigure(current, { dataDir: "clean" });
        await run(lived, "one", "two");
        await run(clean, "two", "one");
        expect(await lived.graph()).toEqual(await clean.graph());
        expect(await lived.verify()).toEqual([]);
        await Promise.all([lived.mill.close(), clean.mill.close()]);
      }),
      options,
    ),
);
