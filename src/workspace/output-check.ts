import { messageOf, Refusal } from "../errors.js";
import { takesQuads } from "../outputs/selection.js";
import { SourceList } from "./source-list.js";
import type { Workspace } from "./workspace.js";

interface Source {
  name: string;
  graph_name: string;
}

/** Why the outputs cannot be fed, as far as is known without asking them. `running` may not be known yet. */
export async function outputProblems(workspace: Workspace, running?: Source): Promise<Refusal[]> {
  const problems: Refusal[] = [];
  for (const output of workspace.outputs) {
    const { name, sources: chosen } = output.config;
    const index = workspace.config.outputs!.indexOf(output.config);
    const place = workspace.config.locate?.(["outputs", index])?.concat(": ") ?? "";
    const add = (problem: string) =>
      problems.push(new Refusal("invalid_output", `${place}The output "${name}" ${problem}`));
    const definition = await output.definition().catch((error: unknown) => {
      problems.push(
        new Refusal(error instanceof Refusal ? error.code : "invalid_output", place + messageOf(error)),
      );
    });
    if (!chosen) continue;
    const list = SourceList.of(workspace);
    const named = (each: string): Source[] =>
      [list.named(each)?.settings ?? [], running?.name === each ? running : []].flat();
    for (const unknown of chosen.filter((each) => named(each).length === 0))
      add(`is limited to "${unknown}", but there is no source of that name.`);

    if (!definition || !takesQuads(output.config, definition)) continue;
    const names = new Set(chosen);
    const graphs = new Set(chosen.flatMap(named).map(({ graph_name }) => graph_name));
    const other = [
      ...[...graphs].flatMap((graph) => list.inGraph(graph).map(({ settings }) => settings)),
      ...(running && graphs.has(running.graph_name) ? [running] : []),
    ].find((source) => !names.has(source.name));
    if (other)
      add(
        `would get the quads of "${other.name}" too, which shares a graph with its sources. Give that another graph_name, or set quads: false.`,
      );
  }
  return problems;
}
