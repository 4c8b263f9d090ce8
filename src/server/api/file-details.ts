// What the page of a file needs beyond the graph: whether the file is current, and what it describes.
import { z } from "zod";
import { route } from "./route.js";
import { fileParams, next, paging } from "./schemas.js";

export const fileState = z
  .object({
    sha256: z.string(),
    state: z.enum(["current", "replaced", "gone"]),
    replaced_by: z
      .string()
      .optional()
      .describe("The doc:File of the newest version. Left out if that could not be committed."),
    failures: z
      .array(
        z.object({
          step: z.string().nullable(),
          code: z.string(),
          message: z.string(),
          key: z.string().optional().describe("The member that failed."),
        }),
      )
      .describe("The first 20."),
    unread: z
      .array(z.object({ part: z.string().optional(), code: z.string(), message: z.string() }))
      .describe("What was left out of it. The first 20."),
  })
  .meta({ id: "FileState" });

const term = z.object({
  type: z.enum(["uri", "literal"]),
  value: z.string().describe("A literal is cut at 300 characters."),
  "xml:lang": z.string().optional(),
});
const cell = z.object({ values: z.array(term).describe("The first 5."), count: z.int() });

export const resourcePage = z.object({
  total: z.int().describe("How many resources the filters leave."),
  start: z.int().describe("How many of those come before this page."),
  truncated: z
    .boolean()
    .describe("The file has more than the 3 million triples or 500,000 resources that were read."),
  kinds: z.array(z.object({ iri: z.string(), count: z.int() })).describe("Of all its resources."),
  properties: z.array(z.string()).describe("The first 40 that this page's resources have."),
  resources: z.array(z.object({ iri: z.string(), cells: z.array(cell).describe("One for each property.") })),
  next,
});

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
