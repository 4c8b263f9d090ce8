// How a step's params name a model.
import { isAbsolute } from "node:path";
import { z } from "zod";

/** A folder is written as a plug-in's path is. Anything else is a name on the hub. */
export const isFolder = (model: string): boolean => model.startsWith(".") || isAbsolute(model);

export const modelParam = z
  .string()
  .refine((model) => isFolder(model) || /^\w[\w.-]*(\/\w[\w.-]*)?$/.test(model), {
    error:
      'expected a model on the Hugging Face hub, as owner/name, or a folder that starts with "./" or "/"',
  });

/**
 * For a step's `files`: a model's folder is relative to the configuration, and its content is part of the step's
 * identity.
 */
export const modelFiles = (model: unknown): string[] =>
  typeof model === "string" && isFolder(model) ? ["model"] : [];
