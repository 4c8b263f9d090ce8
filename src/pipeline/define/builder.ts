// Pipelines in code. A builder yields the configuration that the same pipeline has in YAML.
import type { GuardConfig, PipelineConfig, StepConfig } from "../../config/pipeline-schema.js";
import { Refusal } from "../../errors.js";
import type { Definition, GuardDefinition, GuardFunction } from "./guard.js";
import type { StepDefinition, StepFunction } from "./step.js";

/** What plain configuration cannot express: a definition, or another builder. */
export type Code = Definition | PipelineBuilder;

export interface BuilderStep {
  config: StepConfig;
  code?: Code;
}

interface BuilderGuard {
  config: GuardConfig;
  code?: Code;
}

interface Extras<Params> {
  params?: Partial<Params>;
  /** Needed for a function, and for a definition that has none. Change it whenever the output changes. */
  version?: string;
}

export type StepOptions<Params = Record<string, unknown>> = Omit<StepConfig, "id" | "type" | "params"> &
  Extras<Params>;
/** With no `after`, a guard checks the step that was added last. */
export type GuardOptions<Params = Record<string, unknown>> = Partial<Omit<GuardConfig, "type" | "params">> &
  Extras<Params>;
export type PipelineOptions = Omit<PipelineConfig, "steps" | "guards">;
export type PipelineInput = PipelineConfig | PipelineBuilder;

/** A plain function has no type of its own, so it is known by the id of its step. */
const functionType = (name: string) => `function:${name}`;

function versioned(definition: object, version: string | undefined): Definition {
  return (version === undefined ? definition : { ...definition, version }) as Definition;
}

/** Immutable: `add` and `guard` return a new builder. */
export class PipelineBuilder {
  constructor(
    readonly name: string,
    private readonly options: PipelineOptions = {},
    readonly steps: readonly BuilderStep[] = [],
    readonly guards: readonly BuilderGuard[] = [],
  ) {}

  /** A step with no `after` follows the one before; with `after: []` it reads only the file. */
  add(...added: BuilderStep[]): PipelineBuilder {
    const steps = [...this.steps];
    for (const { config, code } of added) {
      const previous = steps.at(-1)?.config.id;
      const { after = previous === undefined ? [] : [previous], ...rest } = config;
      steps.push({ config: after.length > 0 ? { ...rest, after } : rest, code });
    }
    return new PipelineBuilder(this.name, this.options, steps, this.guards);
  }

  guard<Params = Record<string, unknown>>(
    what: string | GuardDefinition<Params> | GuardFunction,
    { version, after = this.steps.at(-1)?.config.id, ...options }: GuardOptions<NoInfer<Params>> = {},
  ): PipelineBuilder {
    if (after === undefined) {
      throw new Refusal("invalid_pipeline", `pipeline "${this.name}": add a step before its guard.`);
    }
    const definition =
      typeof what === "function"
        ? { type: functionType(options.id ?? `${after}-guard`), inspect: what }
        : what;
    const guard: BuilderGuard =
      typeof definition === "string"
        ? { config: { type: definition, after, ...options } }
        : { config: { type: definition.type, after, ...options }, code: versioned(definition, version) };
    return new PipelineBuilder(this.name, this.options, this.steps, [...this.guards, guard]);
  }

  toConfig(): PipelineConfig {
    return {
      steps: this.steps.map(({ config }) => config),
      ...(this.guards.length > 0 && { guards: this.guards.map(({ config }) => config) }),
      ...this.options,
    };
  }
}

export const pipeline = (name: string, options?: PipelineOptions): PipelineBuilder =>
  new PipelineBuilder(name, options);

/** `what` is a type as in YAML (by default, the id), a definition, a function, or another pipeline. */
export function step<Params = Record<string, unknown>>(
  id: string,
  what: string | StepDefinition<Params> | StepFunction | PipelineBuilder = id,
  { version, ...options }: StepOptions<NoInfer<Params>> = {},
): BuilderStep {
  if (typeof what === "string") return { config: { id, type: what, ...options } };
  if (what instanceof PipelineBuilder) {
    return { config: { id, type: `pipeline:${what.name}`, ...options }, code: what };
  }
  const definition = typeof what === "function" ? { type: functionType(id), run: what } : what;
  return { config: { id, type: definition.type, ...options }, code: versioned(definition, version) };
}

export const isBuilder = (input: unknown): input is PipelineBuilder => input instanceof PipelineBuilder;

/**
 * The plain configuration, for checking against the schema. To compile, use the builder itself, which also
 * has the code.
 */
export const toPipelineConfig = (input: PipelineInput): PipelineConfig =>
  isBuilder(input) ? input.toConfig() : input;
