// What is wrong with the rules, found before any of them runs.
import { messageOf, Refusal } from "../errors.js";
import type { KnownSource } from "../workspace/choose-source.js";
import type { Workspace } from "../workspace/workspace.js";
import { type Rule, rulesIn } from "./definition.js";

type Sources = readonly Pick<KnownSource, "settings">[];

/** A source that is being rebuilt. The ledgers that wrote it are lost, and their claims pass to this one. */
export interface Rebuilt {
  root: string;
  graph: string;
}

/** A line for each rule whose files are wrong, or whose graph is a source's. */
export async function ruleProblems({ config }: Workspace, sources: Sources): Promise<string[]> {
  const problems: string[] = [];
  for (const [index, rule] of rulesIn(config).entries()) {
    const place = config.locate?.(["rules", index])?.concat(": ") ?? "";
    const add = (problem: string) => problems.push(`${place}rule "${rule.name}": ${problem}`);
    const owner = sources.find(({ settings }) => settings.graph_name === rule.graph)?.settings.name;
    if (owner) add(`the source "${owner}" writes to <${rule.graph}>. Give the rule a graph_name of its own.`);
    const { compileRule } = await import("./compile.js");
    await compileRule(rule).catch((error: unknown) => add(messageOf(error)));
  }
  return problems;
}

/** Refuses a run. If the store cannot be asked the run goes on, and no rule takes a new graph until it can. */
export async function refuseBadRules(
  workspace: Workspace,
  { sources, rebuilt }: { sources: Sources; rebuilt?: Rebuilt },
  signal: AbortSignal,
): Promise<void> {
  const problems = await ruleProblems(workspace, sources);
  if (problems.length > 0) throw new Refusal("invalid_config", problems.join("\n"));
  for (const rule of rulesIn(workspace.config)) {
    const taken = await claimProblem(workspace, rule, rebuilt, signal).catch(() => null);
    signal.throwIfAborted();
    if (taken === null) return;
    if (taken) throw new Refusal("graph_claimed", `rule "${rule.name}": ${taken}`);
  }
}

/** Says so if another ledger writes to the rule's graph in a remote store. */
export async function claimProblem(
  { remoteStore }: Workspace,
  { graph }: Rule,
  rebuilt: Rebuilt | undefined,
  signal: AbortSignal,
): Promise<string | undefined> {
  const claimants = (await remoteStore?.otherClaimants(graph, signal)) ?? [];
  const lost = rebuilt && claimants.length > 0 ? await remoteStore!.otherLedgers(rebuilt, signal) : [];
  const other = claimants.find((id) => !lost.includes(id));
  return (
    other &&
    `another ledger (${other}) writes to <${graph}> in the store. Give the rule a graph_name of its own. ` +
      'If that ledger\'s data folder was lost, run "quadmill rebuild".'
  );
}
