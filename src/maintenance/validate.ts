import { messageOf } from "../errors.js";
import { type CompiledPipeline, twinsAcross } from "../pipeline/compile/compile.js";
import { checkResolving } from "../resolve/settings.js";
import { ruleProblems } from "../rules/check.js";
import { conflict, ownConflict } from "../workspace/conflicts.js";
import { outputProblems } from "../workspace/output-check.js";
import { type ListedSource, SourceList } from "../workspace/source-list.js";
import type { Workspace } from "../workspace/workspace.js";

/** Every problem of the configured sources, pipelines, rules and outputs. No source, archive, store or output is asked anything. */
export async function validate(
  workspace: Workspace,
): Promise<{ problems: string[]; pipelines: CompiledPipeline[] }> {
  const { config } = workspace;
  const problems: string[] = [];
  const at = (index: number, key: string) => config.locate?.(["sources", index, key])?.concat(": ") ?? "";

  const list = SourceList.of(workspace);
  const sources = list.all.filter(({ configured }) => configured);
  const placed = ({ settings, stored }: ListedSource) => ({ settings, isFile: Boolean(stored?.only) });
  const before = (index: number, others: readonly ListedSource[]) =>
    others.filter((other) => list.indexOf(other) < index);
  sources.forEach((source, index) => {
    const found = [
      ownConflict(placed(source)),
      ...before(index, list.near(source.settings)).map((other) => conflict(placed(other), placed(source))),
    ];
    for (const problem of found) if (problem) problems.push(at(index, "input_path") + problem);
  });

  const pipelines: CompiledPipeline[] = [];
  for (const name of new Set([
    ...Object.keys(config.pipelines),
    ...config.sources.map(({ pipeline }) => pipeline),
  ])) {
    try {
      pipelines.push(await workspace.compile(name));
    } catch (error) {
      const where =
        name in workspace.pipelines
          ? ""
          : at(
              config.sources.findIndex(({ pipeline }) => pipeline === name),
              "pipeline",
            );
      problems.push(
        ...((error as { problems?: string[] }).problems ?? [messageOf(error)]).map(
          (problem) => where + problem,
        ),
      );
    }
  }
  for (const [index, { settings }] of sources.entries()) {
    const pipeline = pipelines.find(({ name }) => name === settings.pipeline);
    if (!pipeline) continue;
    await checkResolving(workspace, settings, pipeline, () =>
      before(index, list.inGraph(settings.graph_name)),
    ).catch((error: unknown) => problems.push(at(index, "pipeline") + messageOf(error)));
  }
  await workspace.diskStore?.check().catch((error: unknown) => problems.push(messageOf(error)));
  problems.push(...(await ruleProblems(workspace, list.all)));
  problems.push(...(await outputProblems(workspace)).map(messageOf));
  return { problems: [...new Set([...problems, ...twinsAcross(pipelines)])], pipelines };
}
