import type { PipelineConfig, StepConfig } from "../config/pipeline-schema.js";
import { Refusal } from "../errors.js";

const DEFAULT_STEPS: readonly StepConfig[] = [
  { id: "text", type: "text" },
  { id: "metadata", type: "metadata", after: ["text"] },
  { id: "chunk", type: "chunk", after: ["text"] },
  { id: "rdf", type: "rdf" },
  { id: "unpack", type: "unpack" },
];

export interface PipelineOverrides extends Omit<PipelineConfig, "steps"> {
  /** By id: settings for one of its steps, `false` to leave that out, or a further step with its `type`. */
  steps?: Record<string, Partial<Omit<StepConfig, "id">> | false>;
}

/** The default pipeline, with changes. */
export function defaultPipeline({
  steps: changes = {},
  ...settings
}: PipelineOverrides = {}): PipelineConfig {
  const steps = new Map(structuredClone(DEFAULT_STEPS).map((step) => [step.id, step]));
  for (const [id, change] of Object.entries(changes)) {
    const type = (change && change.type) || steps.get(id)?.type;
    if (type === undefined) {
      const known = DEFAULT_STEPS.map((step) => step.id).join(", ");
      throw new Refusal(
        "invalid_pipeline",
        `the default pipeline has no step "${id}"; it has ${known}. A new step needs a type.`,
      );
    }
    if (change) steps.set(id, { ...steps.get(id), ...change, id, type });
    else steps.delete(id);
  }
  return { steps: [...steps.values()], ...settings };
}

const KNOWLEDGE_STEPS = {
  entities: { type: "entities", after: ["chunk"] },
  relations: { type: "relations", after: ["entities"] },
};

export const builtInPipelines: Readonly<Record<string, PipelineConfig>> = {
  none: { steps: [] },
  default: defaultPipeline(),
  knowledge: defaultPipeline({ steps: KNOWLEDGE_STEPS }),
  resolved: defaultPipeline({
    steps: { ...KNOWLEDGE_STEPS, resolve: { type: "resolve", after: ["relations"] } },
  }),
};
