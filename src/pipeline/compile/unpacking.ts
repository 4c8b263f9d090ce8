// How the unpack step differs from other steps, in a pipeline.
import type { CompiledStep } from "./compiled.js";

/** Whether a declared step is the built-in one. */
export const unpacks = (step: { type: string; definition?: unknown }): boolean =>
  step.type === "unpack" && !step.definition;

/** The text step reads an e-mail too, but not all that is attached to it. */
export const isMail = (mediaType: string): boolean =>
  mediaType === "message/rfc822" ||
  mediaType === "application/mbox" ||
  mediaType === "application/vnd.ms-outlook";

/** Gives the steps in a new order: unpack steps and what follows them come last, after the guards they wait for. */
export function arrangeUnpacking(steps: readonly CompiledStep[]): CompiledStep[] {
  const late = new Set<string>();
  for (const step of steps) if (step.unpacks || step.after.some((each) => late.has(each))) late.add(step.id);
  const early = steps.filter(({ id }) => !late.has(id));
  const readers = early.filter(({ role }) => role === "step");

  for (const step of steps.filter((each) => each.unpacks)) {
    // A file that a guard blocks gives no members.
    const guards = early.filter(({ onViolation }) => onViolation === "block");
    step.waitsFor = [...step.waitsFor, ...guards.map(({ id }) => id)];
    // Members' names are text of the container, which may be just what is to be removed.
    if (steps.some(({ deidentifies }) => deidentifies)) step.storeValue = false;
    const { applies } = step;
    step.applies = (file) =>
      applies(file) &&
      (isMail(file.mediaType) ||
        !readers.some((reader) => reader.accepts?.includes(file.mediaType) && reader.applies(file)));
  }
  for (const step of readers.filter(({ type }) => type === "text")) {
    step.leavesAttachments = (file) =>
      isMail(file.mediaType) && steps.some((other) => other.unpacks && other.applies(file));
  }
  return [...early, ...steps.filter(({ id }) => late.has(id))];
}
