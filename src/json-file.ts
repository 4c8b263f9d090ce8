// Small JSON files in the data folder. Losing one costs little, so they are not synced to disk.
import { readFileSync, renameSync, writeFileSync } from "node:fs";

/** Undefined if the file is missing or damaged. */
export function readJson(path: string): Record<string, unknown> | undefined {
  try {
    const value: unknown = JSON.parse(readFileSync(path, "utf8"));
    return typeof value === "object" && value !== null ? (value as Record<string, unknown>) : undefined;
  } catch {
    return undefined;
  }
}

/** A reader sees the old content or the new, never a part. Call it with a lock that keeps other writers out. */
export function writeJson(path: string, value: object): void {
  writeFileSync(`${path}.new`, `${JSON.stringify(value)}\n`);
  renameSync(`${path}.new`, path);
}
