// The part of the scheduler's state that must survive a restart, for each source.
import { join } from "node:path";
import { z } from "zod";
import { readJson, writeJson } from "../json-file.js";

const noteSchema = z.object({
  /** The time of the earliest tick whose run has not finished. */
  due: z.number().optional(),
  /** A run that was requested over HTTP and has not finished. */
  owed: z.enum(["run", "retry"]).optional(),
  /** It was ingested by its location and then run here, so its note is kept although it is not configured. */
  adopted: z.literal(true).optional(),
  /** Why the last attempt left no manifest. */
  error: z.object({ code: z.string(), message: z.string(), at: z.string() }).optional(),
});

export type Note = z.infer<typeof noteSchema>;

const fileIn = (dataDir: string) => join(dataDir, "schedule.json");

export function readNotes(dataDir: string): Map<string, Note> {
  const notes = Object.entries(readJson(fileIn(dataDir)) ?? {});
  return new Map(notes.map(([name, note]) => [name, noteSchema.safeParse(note).data ?? {}]));
}

export function writeNotes(dataDir: string, notes: Map<string, Note>): void {
  const entries = [...notes].map(
    ([name, { due, owed, adopted, error }]) => [name, { due, owed, adopted, error }] as const,
  );
  writeJson(fileIn(dataDir), Object.fromEntries(entries));
}
