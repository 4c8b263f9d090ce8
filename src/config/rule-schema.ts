import { z } from "zod";
import { iriRule } from "./iri-rule.js";
import { type ConfigProblem, valueAt } from "./problems.js";
import { duration } from "./unit-schemas.js";

export const RULE_LIMITS = { timeout: "2m", max_triples: 1_000_000 };

const text = z.string().min(1);
const KINDS = ["construct", "infer", "shacl"];

export const ruleSchema = z.strictObject({
  name: z
    .string()
    .regex(/^[A-Za-z0-9][\w.-]*$/, { error: "expected ASCII letters, digits, '_', '.' and '-'" }),
  /** A file with a CONSTRUCT query. */
  construct: text.optional(),
  infer: z.enum(["rdfs", "owl"]).optional(),
  /** Turtle files of shapes. */
  shacl: z
    .union([text, z.array(text).min(1)], {
      error: "expected the path of a Turtle file of shapes, or a list of paths",
    })
    .optional(),
  /** Left out: urn:quadmill:rule:NAME. */
  graph_name: text.optional(),
  timeout: duration.default(RULE_LIMITS.timeout),
  max_triples: z.int().positive().default(RULE_LIMITS.max_triples),
});

export type RuleConfig = z.infer<typeof ruleSchema>;

export const ruleIri = (name: string): string => `urn:quadmill:rule:${name}`;

export const graphOfRule = ({ name, graph_name }: Pick<RuleConfig, "name" | "graph_name">): string =>
  graph_name ?? ruleIri(name);

/** What the schema cannot express. It reads unchecked data, so that all problems show at once. */
export function rulesProblems(rules: unknown): ConfigProblem[] {
  if (!Array.isArray(rules)) return [];
  const problems: ConfigProblem[] = [];
  const [names, graphs] = [new Set<string>(), new Set<string>()];
  rules.forEach((rule: unknown, index) => {
    const add = (message: string | undefined, ...keys: string[]) =>
      message && problems.push({ path: ["rules", index, ...keys], message });
    if (KINDS.filter((kind) => valueAt(rule, [kind]) !== undefined).length !== 1)
      add('expected exactly one of "construct", "infer" and "shacl"');

    const [name, given] = [valueAt(rule, ["name"]), valueAt(rule, ["graph_name"])];
    if (typeof name !== "string") return;
    const graph_name = typeof given === "string" && given !== "" ? given : undefined;
    if (graph_name) add(graphProblem(graph_name), "graph_name");
    const graph = graphOfRule({ name, graph_name });
    if (names.has(name)) add(`an earlier rule is also named ${JSON.stringify(name)}`, "name");
    else if (graphs.has(graph)) add(`an earlier rule owns the graph <${graph}>`);
    names.add(name);
    graphs.add(graph);
  });
  return problems;
}

function graphProblem(graph: string): string | undefined {
  if (graph.endsWith("/provenance")) return 'must not end in "/provenance", as provenance graphs do';
  if (graph.startsWith("urn:x-arq:")) return 'must not start with "urn:x-arq:", which Jena reserves';
  return iriRule(graph);
}
