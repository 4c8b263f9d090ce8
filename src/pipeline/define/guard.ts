import type { Quad } from "@rdfjs/types";
import type { StepDefinition, StepFile } from "./step.js";

export interface GuardContext<Params = Record<string, unknown>> {
  file: StepFile;
  /** The guarded step's value, if it gave one. */
  value: unknown;
  /** The guarded step's quads, as they would be published. They are fetched only if this is called. */
  quads: () => Promise<Quad[]>;
  params: Params;
  signal: AbortSignal;
}

export interface GuardDefinition<Params = Record<string, unknown>> extends Omit<
  StepDefinition<Params>,
  "run" | "gives" | "store"
> {
  /** One message for each violation. They reach manifests, so they must not quote the document. */
  inspect(context: GuardContext<Params>): readonly string[] | void | Promise<readonly string[] | void>;
}

/** A guard may be just its `inspect`. */
export type GuardFunction = GuardDefinition["inspect"];

/** Infers the type of `params` from its schema. A plain object of the same shape works too. */
export function defineGuard<Params = Record<string, unknown>>(
  definition: GuardDefinition<Params>,
): GuardDefinition<Params> {
  return definition;
}

export type Definition = StepDefinition | GuardDefinition;
