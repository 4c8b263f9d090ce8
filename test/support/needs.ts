import { accessSync, constants } from "node:fs";
import { delimiter, join } from "node:path";
import { describe } from "vitest";

/** Where a program is on PATH. */
export function which(program: string): string | undefined {
  return (process.env.PATH ?? "")
    .split(delimiter)
    .map((folder) => join(folder, program))
    .find((path) => {
      try {
        accessSync(path, constants.X_OK);
        return true;
      } catch {
        return false;
      }
    });
}

/** A program on PATH, or, in capitals, an environment variable such as QUADMILL_TEST_DATA. */
const available = (need: string) => Boolean(need === need.toUpperCase() ? process.env[need] : which(need));

/** A suite that is skipped, under a name that says why, when something that it needs is missing. */
export function describeWith(needs: string[], name: string, suite: () => void) {
  const missing = needs.filter((need) => !available(need));
  if (missing.length === 0) describe(name, suite);
  else describe.skip(`${name} [needs ${missing.join(", ")}]`, suite);
}
