// What the scheduler knows of each source that must outlive its process.
import { join } from "node:path";
import { z } from "zod";
import { readJson, writeJson } from "./small-file.js";

const noteSchema = z.object({
  /** The first tick that no finished run has answered. */
  due: z.number().optional(),
  /** What was asked for over HTTP, and no finished run has answered. */
  owed: z.enum(["run", "retry"]).optional(),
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
  const entries = [...notes].map(([name, { due, owed, error }]) => [name, { due, owed, error }] as const);
  writeJson(fileIn(dataDir), Object.fromEntries(entries));
}
