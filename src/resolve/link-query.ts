// The user's `link` query. It is checked and answered as a rule's query is.
import { readFile } from "node:fs/promises";
import { RULE_LIMITS } from "../config/rule-schema.js";
import { toMs } from "../config/units.js";
import { messageOf, QuadmillError } from "../errors.js";
import { ENTITY_PREFIX } from "../ledger/graph/renames.js";
import { nquad, type Triple } from "../rdf/statement.js";
import { evaluate, type Input } from "../rules/evaluate.js";
import { checkQuery } from "../rules/query-check.js";

/** `reads` are the predicates that it reads, in angle brackets. Undefined if it may read any. */
export async function readLink(path: string): Promise<{ sparql: string; reads: string[] | undefined }> {
  try {
    const sparql = new TextDecoder().decode(await readFile(path));
    const reads = checkQuery(sparql, "SELECT", ["iri", "label"]);
    return { sparql, reads: reads === "all" ? undefined : reads.map((read) => read.split(" ")[0]!) };
  } catch (cause) {
    throw new Error(`the link query ${path}: ${messageOf(cause)}`, { cause });
  }
}

export async function answerLink(
  sparql: string,
  graph: string,
  batches: Iterable<Triple[]>,
  signal: AbortSignal,
): Promise<{ iri: string; label: string }[]> {
  const input: Input<void> = async (add) => {
    for (const batch of batches) await add(batch.map((triple) => nquad(triple, graph)));
  };
  try {
    const evaluation = { input, timeoutMs: toMs(RULE_LIMITS.timeout), signal };
    const { answer } = await evaluate(evaluation, (calls) => calls.select(sparql));
    return answer.flatMap(({ iri, label }) =>
      iri?.type === "uri" && label?.type === "literal" && !`<${iri.value}`.startsWith(ENTITY_PREFIX)
        ? { iri: iri.value, label: label.value }
        : [],
    );
  } catch (cause) {
    signal.throwIfAborted();
    const message = `The link query of ${graph} failed: ${messageOf(cause).replace(/\.?$/, ".")}`;
    throw new QuadmillError("link_failed", message, { cause });
  }
}
