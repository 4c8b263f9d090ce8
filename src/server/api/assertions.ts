// From a triple to its files, and from a file to its quads.
import { z } from "zod";
import { assertionPage, step } from "./file-schemas.js";
import { route } from "./route.js";
import { fileParams, limit, next, paging } from "./schemas.js";

const OBJECT = 'An IRI, or a literal as in N-Triples, such as `"Ada"@en`.';

const quad = z
  .object({
    subject: z.string(),
    predicate: z.string(),
    object: z.string().describe(OBJECT),
    graph: z.string(),
    step,
  })
  .meta({ id: "Quad" });

export const ASSERTION_ROUTES = [
  route(
    {
      id: "listAssertions",
      path: "/api/assertions",
      needs: "read",
      summary: "The files and rules that assert a triple, or anything about a subject",
      query: z.strictObject({
        subject: z.string().describe("An IRI. It may have a built-in prefix."),
        predicate: z.string().optional(),
        object: z.string().optional().describe(`${OBJECT} It needs a predicate.`),
        graph: z.string().optional().describe("Only in this graph."),
        ...paging,
      }),
      body: assertionPage,
    },
    ({ service, query, signal }) => service.read("assertions", query, signal),
  ),
  route(
    {
      id: "listQuadsOfFile",
      path: "/api/files/{sha256}/quads",
      needs: "read",
      summary: "The quads that a file asserts, each with its step",
      params: fileParams,
      query: z.strictObject({ ...paging, limit: limit(1000, 10_000) }),
      body: z.object({ quads: z.array(quad), next }),
    },
    ({ service, params, query, signal }) => service.read("quads", { ...params, ...query }, signal),
  ),
];
