// The runs that could not start. They leave no manifest, and may come before there is a ledger, so a file has them.
import { join } from "node:path";
import { z } from "zod";
import { codeOf, messageOf } from "../errors.js";
import { readJson, writeJson } from "../json-file.js";
import { attempt } from "../server/api/schemas.js";
import type { Attempt } from "../server/api/types.js";

const KEPT_OF_SOURCE = 50;

const fileIn = (dataDir: string) => join(dataDir, "attempts.json");

/** Newest first. */
export const readAttempts = (dataDir: string): Attempt[] =>
  z.array(attempt).safeParse(readJson(fileIn(dataDir))?.attempts).data ?? [];

/** `repeats`: the source has had no run since its last attempt. A schedule then fills one entry, and not the list. */
export function noteAttempt(dataDir: string, source: string, error: unknown, repeats: boolean): void {
  const code = codeOf(error) ?? "internal_error";
  // A run whose process died has a manifest, and one that was stopped is made up for.
  if (code === "process_died" || code === "interrupted") return;
  const all = readAttempts(dataDir);
  const own = all.filter((each) => each.source === source);
  const same = repeats && own[0]?.code === code ? own[0] : undefined;
  const dropped = new Set([same, ...own.slice(KEPT_OF_SOURCE - (same ? 0 : 1))]);
  const times = (same?.times ?? 0) + 1;
  const latest = { source, code, message: messageOf(error), at: new Date().toISOString(), times };
  try {
    writeJson(fileIn(dataDir), { attempts: [latest, ...all.filter((each) => !dropped.has(each))] });
  } catch {
    // As when the disk is full. That must not hide the error itself, which the log and `last_error` have.
  }
}
