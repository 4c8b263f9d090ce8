import { z } from "zod";
import { size } from "../../config/unit-schemas.js";
import { baseIri } from "../structured/base-iri.js";
import { count, type Limit, maxQuads } from "../structured/limits.js";

export const rdfParams = z.strictObject({
  base_iri: baseIri,
  keep_graphs: z.boolean().default(false),
  /** The file that stands for each remote JSON-LD context, by its URL. */
  contexts: z.record(z.string(), z.string().min(1)).default({}),
  max_size: size.default("2GB"),
  max_unpacked_size: size.default("2GB"),
  max_jsonld_size: size.default("200MB"),
  max_term_size: size.default("50MB"),
  max_depth: count.default(10_000),
  max_quads: maxQuads,
});

export type RdfParams = z.infer<typeof rdfParams>;

export const LIMITS = [
  "max_size",
  "max_unpacked_size",
  "max_jsonld_size",
  "max_term_size",
  "max_depth",
  "max_quads",
];

export interface ReadOptions {
  base: string;
  depth: Limit;
}

export interface StreamOptions extends ReadOptions {
  /** Limits the characters that a parser buffers while it waits for the end of a term. */
  term: Limit;
}
