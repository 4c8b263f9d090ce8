import type { CompiledStep } from "../compile/compiled.js";
import { isMail } from "../compile/unpacking.js";
import type { PipelineFile } from "../contract.js";
import type { Unread } from "../define/unread.js";
import type { Ended } from "./progress.js";

/** The third is what the graph is told instead of the message. */
type Passed = [CompiledStep, Unread, string?];
type File = Omit<PipelineFile, "content">;

/** Says why on behalf of the steps that cannot: those that never saw the file, and those whose failure is tolerated. */
export function passedOver(
  nodes: readonly CompiledStep[],
  file: File,
  endOf: (id: string) => Ended,
): Passed[] {
  const tolerated = nodes.flatMap((step): Passed[] => {
    const { state, outcome } = endOf(step.id);
    if (step.unpacks && file.sealed && state === "stopped") return [[step, file.sealed]];
    // A run that leaves a container unopened is no worse than one that never tried.
    if (!outcome.failure?.permanent || !(file.member || step.unpacks)) return [];
    const { code, message } = outcome.failure;
    if (step.unpacks) return [[step, { code, message }]];
    // Such a message may quote the file, even the very words that a guard is there to keep out.
    const what = code === "blocked" ? "a guard blocked it" : `a ${step.type} ${step.role} failed on it`;
    return [[step, { code, message }, `${what}. "quadmill status" says why.`]];
  });
  const steps = nodes.filter(({ role }) => role === "step");
  return [...tolerated, ...unseen(steps, file, ({ id }) => endOf(id).state === "absent")];
}

/** For each step whose `include` names the file in vain; or else for the first, if no step at all saw the file. */
function unseen(steps: CompiledStep[], file: File, isAbsent: (step: CompiledStep) => boolean): Passed[] {
  const absent = steps.filter(isAbsent);
  const seenBy = steps.filter((step) => !isAbsent(step));
  // An include that names a container is meant for its members, though not for every one.
  const unpacked = seenBy.some(({ unpacks }) => unpacks);
  const named = absent.filter(
    (step) => step.hasInclude && step.covers(file) && step.covers({ key: file.key }),
  );
  if (named.length > 0 && !unpacked && !file.member?.withoutText)
    return named.map((step) => [step, whyNot(step, file)]);
  // Unpacking an e-mail does not read its body.
  if (absent.length === 0 || seenBy.some(({ unpacks }) => !unpacks || !isMail(file.mediaType))) return [];
  const message = `no step of the pipeline reads this file, which is ${file.mediaType}.`;
  // By id, since the order of declaration is no part of a pipeline's identity.
  return [[absent.reduce((a, b) => (a.id < b.id ? a : b)), { code: "no_step", message }]];
}

function whyNot(step: CompiledStep, file: File): Unread {
  const reason = step.applies(file)
    ? "no step before it read the file"
    : `it does not read ${file.mediaType}`;
  return {
    code: "not_accepted",
    message: `the include of a ${step.type} step names this file, but ${reason}.`,
  };
}
