// What changed in the graph.
import { z } from "zod";
import { route } from "./route.js";
import { limit, next, paging } from "./schemas.js";

const POINT = "A run's id, meaning its end, or a time in ISO 8601.";

const change = z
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

export const CHANGES_ROUTE = route(
  {
    id: "listChanges",
    path: "/api/changes",
    needs: "download",
    summary: "The quads that came and went between two points of the history, oldest first",
    query: z.strictObject({
      since: z.string().optional().describe(`${POINT} Left out: where the history begins.`),
      until: z.string().optional().describe(`${POINT} Left out: now.`),
      ...paging,
      limit: limit(1000, 10_000),
    }),
    body: z.object({ changes: z.array(change), next }),
  },
  ({ service, query, signal }) => service.read("changes", query, signal),
);
