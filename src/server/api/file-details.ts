// What the page of a file needs beyond the graph: whether the file is current, and what it describes.
import { z } from "zod";
import { fileState, resourcePage } from "./file-schemas.js";
import { route } from "./route.js";
import { fileParams, paging } from "./schemas.js";

export const FILE_DETAIL_ROUTES = [
  route(
    {
      id: "listFileStates",
      path: "/api/file-states",
      needs: "read",
      summary: "Whether some files are current, and what failed or was left out in each",
      query: z.strictObject({
        sha256: z
          .string()
          .regex(/^[0-9a-f]{64}(,[0-9a-f]{64}){0,99}$/, {
            error: "expected 1 to 100 hashes, joined by commas",
          })
          .describe("Up to 100 hashes, joined by commas. One that no file has is left out."),
      }),
      body: z.object({ files: z.array(fileState) }),
    },
    async ({ service, query, signal }) => ({
      files: await service.read("fileStates", query.sha256.split(","), signal),
    }),
  ),
  route(
    {
      id: "listResourcesOfFile",
      path: "/api/files/{sha256}/resources",
      needs: "read",
      summary: "The resources that a data file describes, as a table, in the file's order",
      params: fileParams,
      query: z.strictObject({
        kind: z.string().optional().describe("Only those of this class, by its IRI."),
        contains: z
          .string()
          .optional()
          .describe("Only those with this in a value, ignoring case and accents."),
        sort: z.string().optional().describe("A property's IRI."),
        descending: z.enum(["true", "false"]).default("false"),
        resource: z.string().optional().describe("Without `after`: the page that has this IRI."),
        ...paging,
      }),
      body: resourcePage,
    },
    ({ service, params, query, signal }) =>
      service.read("resources", { ...params, ...query, descending: query.descending === "true" }, signal),
  ),
];
