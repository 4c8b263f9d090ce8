import { z } from "zod";
import { nameModelParam } from "../entities/names/find.js";
import { labelledPattern } from "../entities/patterns.js";
import { type Kind, KINDS } from "./kinds.js";

/** The params that `deidentify` and `pii` share. */
export const findParams = (kinds: readonly Kind[]) =>
  z.strictObject({
    kinds: z.array(z.enum(KINDS)).default([...kinds]),
    patterns: z.array(labelledPattern).default([]),
    method: z.enum(["learned", "rules", "model"]).default("learned"),
    model: nameModelParam,
  });

export type FindParams = z.infer<ReturnType<typeof findParams>>;
