import { z } from "zod";
import { iriRule } from "../../config/iri-rule.js";
import type { StepFile } from "../../pipeline/define/step.js";

export const baseIri = z
  .string()
  .superRefine((iri, context) => {
    const message = iri.includes("#") ? 'a base IRI has no "#"' : iriRule(iri);
    if (message) context.addIssue({ code: "custom", message });
  })
  .optional();

/** By the content and not the key, so that a rename changes nothing. */
export const baseOf = (file: StepFile, params: { base_iri?: string }): string =>
  params.base_iri ?? `quadmill://file/${file.sha256}/`;
