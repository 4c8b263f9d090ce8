// What /api says of a file beyond where it is: what it asserts, whether it is current, and what it describes.
import { z } from "zod";
import { next } from "./schemas.js";

export const step = z
  .string()
  .optional()
  .describe("The step that gave it. Left out for what Quadmill itself says of a File or an Object.");

const assertion = z
  .object({
    by: z.enum(["file", "rule", "resolve", "run"]),
    graph: z.string(),
    file: z.string().optional().describe("The doc:File."),
    sha256: z.string().optional(),
    name: z.string().optional().describe("The file's name."),
    step,
    rule: z.string().optional(),
  })
  .meta({ id: "Assertion" });

export const assertionPage = z.object({ assertions: z.array(assertion), next });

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
    .describe("The file has more than the 2 million triples or 250,000 resources that were read."),
  kinds: z.array(z.object({ iri: z.string(), count: z.int() })).describe("Of all its resources."),
  properties: z.array(z.string()).describe("The first 40 that this page's resources have."),
  resources: z.array(z.object({ iri: z.string(), cells: z.array(cell).describe("One for each property.") })),
  next,
});
