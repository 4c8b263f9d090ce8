// Each folder of fixtures/cases has files that were once misread, a quadmill.yaml, and in expect.json ASK queries.
import { cpSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { quadmill } from "../support/cli.js";
import { scratch } from "../support/scratch.js";

const CASES = fileURLToPath(new URL("fixtures/cases", import.meta.url));

test.each(readdirSync(CASES))("%s is read rightly", { timeout: 120_000 }, async (name) => {
  const cwd = scratch();
  cpSync(join(CASES, name), cwd, { recursive: true });
  const { code, stderr } = await quadmill(["ingest"], { cwd });
  expect(code, stderr).toBe(0);
  const { fault, ask } = JSON.parse(readFileSync(join(cwd, "expect.json"), "utf8"));
  expect(ask).not.toHaveLength(0);
  for (const query of ask) {
    const { stdout } = await quadmill(["query", "--format", "json", query], { cwd });
    expect(JSON.parse(stdout).boolean, `${fault}: ${query}`).toBe(true);
  }
});
