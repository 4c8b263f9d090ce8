// What /api/entity and /api/paths take and give.
import { z } from "zod";
import { limit, thing } from "./schemas.js";

const date = z.string().optional().describe("A year, a month or a day, as precise as the text.");
const confidence = z.number().optional();
const ended = z.literal(true).optional();

const citation = z
  .object({
    name: z.string().describe("The file's name."),
    file: z.string().describe("The doc:File."),
    chunk: z.string().describe("The doc:Chunk."),
    page: z.number().optional(),
    evidence: z.string().describe("The words that say so."),
    role: z.string().optional(),
    verb: z.string().optional(),
    start: date,
    end: date,
    confidence,
    ended,
  })
  .meta({ id: "Citation" });

const literal = z
  .object({ value: z.string(), datatype: z.string().optional(), language: z.string().optional() })
  .meta({ id: "Literal" });

const fact = z
  .object({
    subject: thing,
    property: z.string(),
    object: z.union([thing, literal]),
    roles: z.array(z.string()).optional(),
    verbs: z.array(z.string()).optional().describe("For qm:related: the words that join the two."),
    start: date,
    end: date,
    confidence,
    ended,
    statements: z.int().describe("0 for a fact from a table or a rule."),
    citations: z.array(citation).describe("At most 3."),
  })
  .meta({ id: "Fact" });

const merge = z
  .object({
    iri: z.string(),
    spelling: z.string().optional(),
    reason: z.string().optional().describe("Why `resolve` merged it."),
    merged_with: z.string().optional().describe("The name that it was joined to."),
  })
  .meta({ id: "Merge" });

export const entity = z
  .object({
    ...thing.shape,
    names: z.array(z.string()),
    merges: z.array(merge).describe("Its other IRIs."),
    mentions: z.int().describe("How many chunks mention it."),
    facts: z.array(fact),
    total_facts: z.int().describe("With those that `limit` left out."),
    neighbours: z
      .array(z.object({ ...thing.shape, properties: z.array(z.string()) }))
      .describe("The other ends of `facts`."),
  })
  .meta({ id: "Entity" });

export const paths = z
  .object({
    from: thing,
    to: thing,
    paths: z.array(z.object({ nodes: z.array(thing), facts: z.array(fact) })).describe("Shortest first."),
    truncated: z.boolean().describe("Some links were too many to follow, so a path may have been missed."),
  })
  .meta({ id: "Paths" });

const name = z.string().max(2000).describe("Any of an entity's names, or its IRI.");
const shared = {
  include_ended: z.enum(["true", "false"]).default("false").describe("Also the facts that have ended."),
  graph: z.string().optional().describe("Only this graph."),
};

export const entityQuery = z.strictObject({
  name,
  limit: limit(50, 500).describe("How many facts."),
  property: z.string().optional().describe("Only its facts: an IRI, or a name such as schema:worksFor."),
  ...shared,
});

export const pathsQuery = z.strictObject({
  from: name,
  to: name,
  limit: limit(5, 50).describe("How many paths."),
  max_length: limit(4, 6).describe("The most steps that a path may have."),
  ...shared,
});
