import { z } from "zod";
import { size } from "../../config/unit-schemas.js";
import { baseIri } from "../structured/base-iri.js";
import { count, maxQuads } from "../structured/limits.js";
import { rowParams } from "../structured/omissions.js";

const RECORD = { error: 'expected the name of the repeated element, such as "item" or "channel/item"' };

export const xmlParams = z.strictObject({
  record: z.string(RECORD).regex(/^[^\s/@[\]*<>]+(\/[^\s/@[\]*<>]+)*$/, RECORD),
  mapping: z.string({ error: "expected the path of a file of SPARQL CONSTRUCT queries" }).min(1),
  base_iri: baseIri,
  ...rowParams,
  max_size: size.default("2GB"),
  max_unpacked_size: size.default("2GB"),
  max_depth: count.default(500),
  max_quads: maxQuads,
});

export type XmlParams = z.infer<typeof xmlParams>;
