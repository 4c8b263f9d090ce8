import { expect, it } from "vitest";
import { compileApplies } from "../../../src/pipeline/compile/applies.js";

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

it.each([
  ["*.csv", ["a.csv", "x/a.csv", "x/y/.b.csv", "a\nb.csv"]],
  ["/*.csv", ["a.csv", "a\nb.csv"]],
  ["x", ["x/a.csv", "x/y/.b.csv", "y/x/a.txt", "x"]],
  ["x/", ["x/a.csv", "x/y/.b.csv", "y/x/a.txt"]],
  ["**/x/*.txt", ["y/x/a.txt"]],
  ["scan (1).*", ["scan (1).pdf"]],
  ["café.*", ["cafe\u0301.txt"]],
])("a step's glob %s reads as a line of .gitignore", (glob, matched) => {
  const keysUnder = (filter) =>
    KEYS.filter((key) => compileApplies(undefined, [filter])({ mediaType: "a/b", key }));
  expect(keysUnder({ include: [glob], exclude: [] })).toEqual(matched);
  expect(keysUnder({ include: [], exclude: [glob] })).toEqual(KEYS.filter((key) => !matched.includes(key)));
});
