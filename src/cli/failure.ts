import { inspect } from "node:util";
import { messageOf, Refusal } from "../errors.js";
import { harmless, harmlessLines } from "./harmless.js";
import { note } from "./output.js";

export const exitCodeOf = (error: unknown): number => (error instanceof Refusal ? 2 : 1);

/** One line, or one for each problem of a refusal. */
export function report(error: unknown, debug = false, source?: string): void {
  const lines = error instanceof Refusal ? error.message.split("\n") : [messageOf(error)];
  for (const line of lines) note(`quadmill: ${source ? `${source}: ` : ""}${harmless(line)}`);
  if (debug) note(harmlessLines(inspect(error)));
}
