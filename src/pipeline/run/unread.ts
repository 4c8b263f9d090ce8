// What was left out of a file, as part of a result: so it comes into the graph and leaves it as any fact does.
import { fileIri } from "../../rdf/iri.js";
import { type Statement, stringTerm } from "../../rdf/statement.js";
import { qm } from "../../rdf/vocabulary.js";
import type { CompiledStep } from "../compile/compiled.js";
import type { PipelineFile } from "../contract.js";
import { type Unread, unreadText } from "../define/unread.js";
import type { NewResult } from "../results.js";
import type { Ended } from "./progress.js";

/** The statements, and then a qm:unread for each of `unread`. */
export async function* withUnread(
  statements: NewResult["statements"] = [],
  sha256: string,
  unread: readonly Unread[],
): AsyncGenerator<Statement[]> {
  yield* statements;
  const texts = new Set(unread.flatMap((each) => (each.kept ? [] : `${unreadText(each)} [${each.code}]`)));
  yield Array.from(texts, (text) => `<${fileIri(sha256)}> <${qm("unread")}> ${stringTerm(text)}`);
}

/**
 * Says why on behalf of steps that never saw the file: each one whose `include` names it, or else the first, if no
 * step at all saw it.
 */
export function passedOver(
  nodes: readonly CompiledStep[],
  file: Pick<PipelineFile, "mediaType" | "key">,
  stateOf: (id: string) => Ended["state"],
): [CompiledStep, Unread][] {
  const steps = nodes.filter(({ role }) => role === "step");
  const absent = steps.filter(({ id }) => stateOf(id) === "absent");
  const named = absent.filter((step) => step.includes(file.key));
  if (named.length > 0) return named.map((step) => [step, whyNot(step, file)]);
  if (absent.length < steps.length) return [];
  const message = `no step of the pipeline reads this file, which is ${file.mediaType}.`;
  // By id, since the order of declaration is no part of a pipeline's identity.
  return [[steps.reduce((a, b) => (a.id < b.id ? a : b)), { code: "no_step", message }]];
}

function whyNot(step: CompiledStep, file: Pick<PipelineFile, "mediaType" | "key">): Unread {
  const reason = step.applies(file)
    ? "no step before it read the file"
    : `it does not read ${file.mediaType}`;
  return {
    code: "not_accepted",
    message: `the include of a ${step.type} step names this file, but ${reason}.`,
  };
}
