// What the routes about changes give.
import { z } from "zod";
import { changeCounts, next } from "./schemas.js";

export const change = z
  .object({
    commit: z.int().describe("The same for all changes of one commit, and higher for a later commit."),
    run: z.string().nullable().describe("Null for a commit outside any run."),
    time: z.string().meta({ format: "date-time" }),
    change: z.enum(["added", "removed"]),
    subject: z.string(),
    predicate: z.string(),
    object: z.string().describe("An IRI, or a literal as in N-Triples."),
    graph: z.string(),
  })
  .meta({ id: "Change" });

export const fileChange = z
  .object({
    change: z.enum(["added", "changed", "removed"]),
    key: z.string(),
    before: z.string().optional().describe("The hash of the key's file before the run."),
    after: z.string().optional(),
    file: z
      .string()
      .optional()
      .describe("The doc:File of `after`, or else of `before`, if the graph has it now."),
    also_at: z
      .string()
      .optional()
      .describe("Another key that has that file now, as after a copy or a rename."),
  })
  .meta({ id: "FileChange" });

export const runChangePage = z.object({ counts: changeCounts, changes: z.array(fileChange), next });

export const runFactPage = z.object({
  facts: z.array(change.omit({ commit: true, run: true, time: true })),
  next: next.describe(
    "Give it as `after` for the next page. A page may be short, or empty, and still have one.",
  ),
});
