// Brings each rule's graph in line with what it reads. A rule's output and its place in the change log are committed
// together, so whatever is cut off is found to be due by the next caller.
import { toMs } from "../config/units.js";
import { codeOf, messageOf, QuadmillError } from "../errors.js";
import type { Ledger } from "../ledger/ledger.js";
import { waitForLock } from "../ledger/lock.js";
import type { Reading } from "../ledger/tables/readings.js";
import type { RuleCounts } from "../workspace/manifest.js";
import type { Workspace } from "../workspace/workspace.js";
import { claimProblem, type Rebuilt } from "./check.js";
import { definitionOf, readingName, type Rule, rulesIn, sightOf } from "./definition.js";
import { evaluate, fromLedger } from "./evaluate.js";
import { covers, stillHolds, union } from "./reads.js";
import type { Derived } from "./task.js";

export interface RuleOutcome {
  name: string;
  counts: RuleCounts;
  error?: QuadmillError;
}

export interface ApplyOptions {
  signal: AbortSignal;
  rebuilt?: Rebuilt;
  /** The run that applies them, if any. */
  runId?: number;
  onOutcome: (outcome: RuleOutcome) => void;
}

type Change = Pick<RuleCounts, "added" | "removed">;

const NO_CHANGE: Change = { added: 0, removed: 0 };

/** A rule's failure is in its outcome. This rejects only when it is stopped, or the ledger cannot be written. */
export async function applyRules(workspace: Workspace, options: ApplyOptions): Promise<void> {
  const { ledger, config, dataDir } = workspace;
  const rules = rulesIn(config);
  if (rules.length === 0 && ledger.rules.all().length === 0) return;
  const unlock = await waitForLock(dataDir, "rules", options.signal);
  try {
    const released = releaseGraphs(ledger, rules, options);
    for (const [name, removed] of released) {
      if (rules.some((rule) => rule.name === name)) continue;
      options.onOutcome({ name, counts: { status: "removed", triples: 0, added: 0, removed, ms: 0 } });
    }
    for (const rule of rules) {
      const outcome = await applyRule(workspace, rule, options);
      outcome.counts.removed += released.get(rule.name) ?? 0;
      options.onOutcome(outcome);
    }
  } finally {
    unlock();
  }
}

/** Takes out the rules that are no longer configured, or have another graph now. Gives the triples that each had. */
function releaseGraphs(ledger: Ledger, rules: Rule[], { runId }: ApplyOptions): Map<string, number> {
  const released = new Map<string, number>();
  for (const stored of ledger.rules.all()) {
    const { id, name, graph } = stored;
    if (rules.some((rule) => rule.name === name && rule.graph === (graph ?? rule.graph))) continue;
    ledger.commit(runId, (commit) => {
      released.set(name, commit.derive(stored, []).removed);
      ledger.rules.remove(id);
      ledger.readings.remove(readingName(stored));
      // What a file says in that graph was hidden from some rules, and comes into sight without a change in the log.
      if (graph === null || !ledger.hasImportsIn(graph)) return;
      for (const reading of rules.flatMap((rule) => ledger.readings.get(readingName(rule)) ?? []))
        ledger.readings.set({ ...reading, definition: "" });
    });
  }
  return released;
}

async function applyRule(workspace: Workspace, rule: Rule, options: ApplyOptions): Promise<RuleOutcome> {
  const { ledger } = workspace;
  const { name } = rule;
  const startedMs = performance.now();
  const outcome = (status: RuleCounts["status"], change: Change, error?: QuadmillError): RuleOutcome => {
    const { triples, violations } = ledger.rules.byName(name)!;
    const ms = Math.round(performance.now() - startedMs);
    return {
      name,
      counts: { status, triples, ...change, ...(violations !== null && { violations }), ms },
      error,
    };
  };

  const stored = ledger.rules.ensure(name);
  let result: Awaited<ReturnType<typeof deriveIfDue>>;
  try {
    result = await deriveIfDue(workspace, rule, options);
  } catch (cause) {
    options.signal.throwIfAborted();
    if (/^(disk_full|ledger_failed)$/.test(codeOf(cause) ?? "")) throw cause;
    const { change, error } = recordFailure(ledger, rule, cause, options);
    return outcome("failed", change, error);
  }
  if (result) return outcome("executed", commitOutput(ledger, rule, result.derived, result.reading, options));
  if (stored.failure) ledger.rules.setFailure(stored.id, undefined);
  return outcome("unchanged", NO_CHANGE);
}

async function deriveIfDue(
  workspace: Workspace,
  rule: Rule,
  { signal, rebuilt }: ApplyOptions,
): Promise<{ derived: Derived; reading: Reading } | undefined> {
  const { ledger, dataDir } = workspace;
  const { id, graph } = ledger.rules.byName(rule.name)!;
  if (graph === null) {
    const taken = await claimProblem(workspace, rule, rebuilt, signal);
    if (taken) throw new QuadmillError("graph_claimed", taken);
    ledger.rules.claim(id, rule.graph);
  }

  const [name, definition, sight] = [readingName(rule), definitionOf(rule), sightOf(ledger, rule)];
  const last = ledger.readings.get(name);
  if (last?.definition === definition && stillHolds(ledger, last, sight)) return undefined;

  const { task, reads: always } = await (await import("./compile.js")).compileRule(rule);
  // A schema in the data says what else to read. Most often that is what it said the last time.
  let reads = last?.definition === definition ? union(always, last.reads) : always;
  for (;;) {
    const evaluation = { input: fromLedger(dataDir, reads, sight), timeoutMs: toMs(rule.timeout), signal };
    const { answer, at } = await evaluate(evaluation, (calls) => calls.derive(task, reads, rule.max_triples));
    const needed = union(always, answer.alsoReads ?? []);
    if (covers(reads, needed))
      return { derived: answer, reading: { name, definition, reads: needed, ...at } };
    reads = union(reads, needed);
  }
}

function commitOutput(
  ledger: Ledger,
  rule: Rule,
  { triples, violations }: Derived,
  reading: Reading,
  { runId }: ApplyOptions,
): Change {
  const work = () => {
    const stored = ledger.rules.byName(rule.name)!;
    const before = ledger.log.head();
    const change = ledger.commit(runId, (commit) => commit.derive(stored, triples, violations));
    ledger.rules.setFailure(stored.id, undefined);
    ledger.readings.set(reading);
    // This rule and those before it do not read this change. They pass it now, as a large one trims the log.
    for (const other of ledger.rules.all()) {
      const passed = other.graph === rule.graph || rule.earlier.includes(other.graph ?? "");
      const last = passed ? ledger.readings.get(readingName(other)) : undefined;
      if (last?.token === before.token) ledger.readings.set({ ...last, ...ledger.log.head() });
    }
    return change;
  };
  return ledger.db.write(work, { durable: true });
}

/** The last output stays, unless it may hold something of a file that has been forgotten since. */
function recordFailure(
  ledger: Ledger,
  rule: Rule,
  cause: unknown,
  { runId }: ApplyOptions,
): { change: Change; error: QuadmillError } {
  return ledger.commit(runId, (commit) => {
    const stored = ledger.rules.byName(rule.name)!;
    const last = ledger.readings.get(readingName(rule));
    const emptied = last !== undefined && ledger.rules.forgottenSince(last.seq);
    if (emptied) ledger.readings.remove(last.name);

    const code = codeOf(cause) ?? "rule_failed";
    const advice = code === "rule_timeout" ? " Simplify it, or raise its timeout." : "";
    const kept = emptied ? " It was emptied, because a file was forgotten." : " Its last output stays.";
    const reason = messageOf(cause).replace(/\.?$/, ".");
    const message = `The rule "${rule.name}" failed: ${reason}${advice}${stored.triples > 0 ? kept : ""}`;
    ledger.rules.setFailure(stored.id, { code, message });
    const change = emptied ? commit.derive(stored, []) : NO_CHANGE;
    return { change, error: new QuadmillError(code, message, { cause }) };
  });
}
