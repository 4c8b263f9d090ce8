import { z } from "zod";
import { size } from "../../config/unit-schemas.js";
import { baseIri } from "../structured/base-iri.js";
import { count, maxQuads } from "../structured/limits.js";
import { rowParams } from "../structured/omissions.js";
import { rangeOf } from "./sheet.js";

export const tableParams = z.strictObject({
  /** A file of SPARQL CONSTRUCT queries. Without it, the default mapping of CSV on the Web. */
  mapping: z.string().min(1).optional(),
  mode: z.enum(["minimal", "standard"]).default("minimal"),
  base_iri: baseIri,
  header_row: z
    .union(
      [
        count,
        z
          .array(count)
          .min(1)
          .transform((lines) => lines.toSorted((a, b) => a - b)),
        z.literal("none"),
      ],
      { error: 'expected a line number, a list of them, or "none"' },
    )
    .optional(),
  sheet: z.coerce.string().min(1).optional(),
  /** Whether a property of the default mapping has its sheet's name. "auto": if several sheets have data. */
  sheet_prefix: z.enum(["auto", "always", "never"]).default("auto"),
  range: z
    .string()
    .refine((text) => {
      const range = rangeOf(text);
      return range && range.top <= range.bottom && range.left <= range.right;
    }, 'expected cells such as "B3:F40", or "B3:F" for all rows from the third')
    .optional(),
  drop_rows: z.array(z.enum(["totals", "units"])).default([]),
  ...rowParams,
  delimiter: z
    .string()
    .regex(/^[^"\r\n]$/, { error: 'expected one character, such as ";" or "\\t"' })
    .optional(),
  quotes: z.boolean().default(true),
  encoding: z.string().optional(),
  max_size: size.default("500MB"),
  max_unpacked_size: size.default("1GB"),
  max_quads: maxQuads,
});

export type TableParams = z.infer<typeof tableParams>;

export const LIMITS = ["max_size", "max_unpacked_size", "max_quads"];
