// What changed: in the graph, and in one run.
import { z } from "zod";
import { change, fileChange, runChangePage, runFactPage } from "./change-schemas.js";
import { route } from "./route.js";
import { keyFilter, limit, next, orderBy, paging, runParams } from "./schemas.js";

const POINT = "A run's id, meaning its end, or a time in ISO 8601.";

export const CHANGE_ROUTES = [
  route(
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
  ),
  route(
    {
      id: "listChangesOfRun",
      path: "/api/runs/{id}/changes",
      needs: "read",
      summary: "The keys that a run added, changed and removed",
      params: runParams,
      query: z.strictObject({
        change: fileChange.shape.change.optional(),
        key: keyFilter,
        order: orderBy("key").default("key"),
        ...paging,
      }),
      body: runChangePage,
    },
    ({ service, params, query, signal }) => service.read("runChanges", { ...params, ...query }, signal),
  ),
  route(
    {
      id: "listFactsOfRun",
      path: "/api/runs/{id}/facts",
      needs: "download",
      summary:
        "From the history: the quads that a run added and removed, less provenance, files, passages and evidence",
      params: runParams,
      query: z.strictObject({
        change: change.shape.change.optional(),
        contains: z
          .string()
          .optional()
          .describe("Only those with this in a term, ignoring case and accents."),
        ...paging,
      }),
      body: runFactPage,
    },
    ({ service, params, query, signal }) => service.read("runFacts", { ...params, ...query }, signal),
  ),
];
