import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ruleSchema } from "../../src/config/rule-schema.js";
import { sourceList } from "../../src/server/api/schemas.js";
import { spawnDaemon } from "../support/cli.js";
import { blocksOf, ROOT, shell } from "../support/pages.js";
import { scratch } from "../support/scratch.js";

test("the manual's rules run, and the summary, status, the API and the metrics count their output", async () => {
  const page = blocksOf("docs/rules.md");
  const cwd = scratch(page.files);
  const { status, stdout, stderr } = shell(cwd, `${page.first("sh")}\nquadmill status`);
  expect(status, stderr).toBe(0);
  expect(stdout).toMatch(/example.org\/KEF>? +No known country/);
  expect(stdout).not.toContain("OSL");
  expect(stdout + stderr).toContain("rule types: executed; 1 triple (1 added, 0 removed)");
  expect(stdout).toMatch(/rule checks: current; 1 violation, \d+ triples in urn:quadmill:rule:checks/);

  const { url } = await spawnDaemon([], { cwd });
  const { rules } = sourceList.parse(await (await fetch(`${url}/api/sources`)).json());
  expect(rules[2]).toMatchObject({ name: "checks", state: "current", violations: 1 });
  expect((await (await fetch(`${url}/metrics`)).text()).split("\n")).toEqual(
    expect.arrayContaining([
      'quadmill_rule_triples{rule="countries"} 1',
      'quadmill_rule_violations{rule="checks"} 1',
      'quadmill_rule_state{rule="types",state="failed"} 0',
    ]),
  );
});

test("the manual names every key of a rule", () => {
  const page = readFileSync(join(ROOT, "docs/rules.md"), "utf8");
  expect(Object.keys(ruleSchema.shape).filter((key) => !page.includes(`| \`${key}\` |`))).toEqual([]);
});
