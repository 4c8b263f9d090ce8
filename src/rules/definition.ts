// A configured rule: its place among the others, and its identity.
import { readFileSync } from "node:fs";
import { graphOfRule, type RuleConfig, ruleIri } from "../config/rule-schema.js";
import type { Config } from "../config/schema.js";
import { resolveLocal } from "../config/source-rules.js";
import { codeOf, messageOf, Refusal } from "../errors.js";
import { allGraphs } from "../ledger/graph/graphs.js";
import type { Tables } from "../ledger/tables/tables.js";
import { hashJson } from "../pipeline/hash.js";
import type { Sight } from "./reads.js";

/** Raise it when the same rule would give other triples. */
const VERSION = 1;

export interface Rule extends RuleConfig {
  graph: string;
  /** The absolute paths of its query or shapes. */
  files: string[];
  /** The graphs of the rules before it, and those of itself and the rules after it. */
  earlier: string[];
  hidden: string[];
}

export function rulesIn({ rules = [], baseDir }: Config): Rule[] {
  const graphs = rules.map(graphOfRule);
  return rules.map((rule, index) => ({
    ...rule,
    graph: graphs[index]!,
    files: [rule.construct ?? rule.shacl ?? []].flat().map((path) => resolveLocal(path, baseDir)),
    earlier: graphs.slice(0, index),
    hidden: graphs.slice(index),
  }));
}

/** Its row in the ledger's readings. */
export const readingName = ({ name }: { name: string }): string => ruleIri(name);

export function sightOf({ db }: Tables, { hidden }: Rule): Sight {
  const provenance = allGraphs(db).flatMap(({ iri, role }) => (role === "provenance" ? iri : []));
  const unseen = new Set([...hidden, ...provenance]);
  return { sees: (graph) => !unseen.has(graph) };
}

export function textsOf({ files }: Rule): string[] {
  return files.map((path) => {
    try {
      return readFileSync(path, "utf8");
    } catch (cause) {
      const reason = codeOf(cause) === "ENOENT" ? "there is no such file" : messageOf(cause);
      throw new Refusal("invalid_rule", `${path}: ${reason}`, { cause });
    }
  });
}

/** A hash of all but the graph that its output depends on. */
export function definitionOf(rule: Rule): string {
  const { graph, earlier, infer = null, max_triples } = rule;
  return hashJson([VERSION, graph, earlier.toSorted(), infer, textsOf(rule), max_triples]);
}
