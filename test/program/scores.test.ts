import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { removedWords } from "../../bench/score/privacy.js";
import { describeWith } from "../support/needs.js";

test("the scorer tells which words a redaction took, and refuses text that was changed otherwise", () => {
  expect([...removedWords("Ann Lee met Bo at the bar", "[PERSON] met [PERSON] at the bar")]).toEqual([
    0, 1, 3,
  ]);
  expect(() => removedWords("Ann met Bo", "[PERSON] saw Bo")).toThrow(/cannot line up/);
});

describeWith(["QUADMILL_TEST_DATA"], "the scoring command", () => {
  test("finds that entities and deidentify meet their targets on a fifth of the gold data", async () => {
    const script = fileURLToPath(new URL("../../bench/score/index.js", import.meta.url));
    // It exits with 1 if a target is missed.
    const { stdout } = await promisify(execFile)(process.execPath, [
      script,
      "--no-model",
      "--every=5",
      "entities",
      "privacy",
    ]);
    expect(stdout).toMatch(/^\| entities \| default \| F1 \d.*\n\| privacy \| default \| precision \d/m);
  });
});
