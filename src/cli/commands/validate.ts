import { Refusal } from "../../errors.js";
import { toMermaid } from "../../pipeline/compile/mermaid.js";
import { configOf, withQuadmill, type GlobalFlags } from "../context.js";
import { print, warn, write } from "../output.js";
import { counted } from "../summary.js";

export async function run(flags: GlobalFlags & { mermaid?: boolean }): Promise<number> {
  const config = configOf(flags);
  const { problems, pipelines } = await withQuadmill(config, (quadmill) => quadmill.validate());
  if (problems.length > 0) throw new Refusal("invalid_config", problems.join("\n"));
  if (!config.locate)
    warn("there is no quadmill.yaml here, so only the defaults were checked; give --config");

  if (flags.mermaid) {
    await write(pipelines.map((pipeline) => `${toMermaid(pipeline).trimEnd()}\n`).join("\n"));
    return 0;
  }
  for (const { name, id, configId, nodes } of pipelines) {
    const width = Math.max(0, ...nodes.map((node) => node.id.length));
    const unused = config.sources.length > 0 && !config.sources.some(({ pipeline }) => pipeline === name);
    await print(
      `pipeline ${name}${unused ? " (no source names it)" : ""}`,
      `  pipeline_id         ${id}`,
      `  pipeline_config_id  ${configId}`,
      ...nodes.map(({ role, id, uuid, type, after }) => {
        const inputs = after.length > 0 ? `, after ${after.join(", ")}` : "";
        return `  ${role.padEnd(5)} ${id.padEnd(width)}  ${uuid}  ${type}${inputs}`;
      }),
      "",
    );
  }
  const rules = config.rules?.length ? `, ${counted(config.rules.length, "rule")}` : "";
  await print(
    `The configuration is valid: ${counted(config.sources.length, "source")}, ${counted(pipelines.length, "pipeline")}${rules}.`,
  );
  return 0;
}
