import { expect, it } from "vitest";
import { compileApplies } from "../../src/pipeline/applies.js";
import { compileGlob } from "../../src/storage/glob.js";

const KEYS = [
  "a.csv",
  "x/a.csv",
  "x/y/.b.csv",
  "y/x/a.txt",
  "x",
  "scan (1).pdf",
  "cafe\u0301.txt",
  "a\nb.csv",
];
const GLOBS = [
  "*.csv",
  "/*.csv",
  "./x/*",
  "x",
  "x/",
  "x/**",
  "**/x/*.txt",
  "scan (1).*",
  "café.*",
  "*.@(pdf|txt)",
];

it.each(GLOBS)("a step's glob %s matches the keys that a source's does", async (glob) => {
  const applies = await compileApplies(undefined, [{ include: [glob], exclude: [] }]);
  const expected = KEYS.filter((key) => compileGlob(glob).covers(key.normalize().split("/"), false));
  expect(expected).not.toEqual([]);
  expect(KEYS.filter((key) => applies({ mediaType: "a/b", key }))).toEqual(expected);
});
