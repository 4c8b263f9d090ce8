// A query of BIND, FILTER and apf:strSplit, run on one row at a time. Through Oxigraph, each row is written as SPARQL,
// parsed, written as N-Triples and parsed again, which takes ten times as long.
import type { Quad, Quad_Object, Term } from "@rdfjs/types";
import { DataFactory } from "n3";
import type { ConstructQuery, Expression, Pattern } from "sparqljs";
import { FreshNode } from "../../../pipeline/define/many-quads.js";
import { xsd } from "../../../rdf/vocabulary.js";
import { literal } from "../literal.js";
import {
  compileExpression,
  type Evaluate,
  INDIRECT,
  indirect,
  truthOf,
  type Value,
} from "./direct-expression.js";
import { partsOf, splitsOf } from "./splits.js";

export interface Direct {
  hasBlankNodes: boolean;
  /** Adds the row's quads, in Oxigraph's order. If only Oxigraph can tell them, it adds none and returns false. */
  run(valueOf: (name: string) => Value, quads: Quad[]): boolean;
}

/** Each stage passes its solutions to the next. */
type Stage = (row: Value[], quads: Quad[]) => void;

const BOOLEAN = DataFactory.namedNode(xsd("boolean"));

const termOf = (value: Value): Quad_Object | undefined =>
  typeof value === "string"
    ? literal(value)
    : typeof value === "boolean"
      ? literal(String(value), BOOLEAN)
      : value;

class Compiler {
  readonly slots: string[] = [];
  readonly bound = new Set<string>();
  readonly labels: string[] = [];

  readonly slotOf = (name: string): number =>
    this.slots.includes(name) ? this.slots.indexOf(name) : this.slots.push(name) - 1;

  template({ template = [] }: ConstructQuery, filters: Evaluate[]): Stage {
    const triples = template.map(({ subject, predicate, object }) =>
      [subject, predicate as Term, object].map((term) => this.#term(term)),
    );
    return (row, quads) => {
      if (!filters.every((filter) => truthOf(filter(row)))) return;
      const nodes: FreshNode[] = [];
      // Oxigraph gives the triples of a solution last first.
      for (let index = triples.length - 1; index >= 0; index--) {
        const terms = triples[index]!;
        const [subject, predicate, object] = [
          terms[0]!(row, nodes),
          terms[1]!(row, nodes),
          terms[2]!(row, nodes),
        ];
        if (subject && subject.termType !== "Literal" && predicate?.termType === "NamedNode" && object)
          quads.push(DataFactory.quad(subject, predicate, object));
      }
    };
  }

  stage(pattern: Pattern, next: Stage): Stage {
    if (pattern.type === "bind") {
      const [slot, evaluate] = [
        this.#bind(pattern.variable.value),
        compileExpression(pattern.expression, this.slotOf),
      ];
      return (row, quads) => {
        row[slot] = evaluate(row);
        next(row, quads);
        row[slot] = undefined;
      };
    }
    const isOptional = pattern.type === "optional";
    const [only, other] = isOptional ? pattern.patterns : [pattern];
    const [split, second] = only?.type === "bgp" && !other ? splitsOf(only.triples) : [];
    // The order of a join is Oxigraph's to choose, and it numbers the blank nodes.
    if (!split || second || this.labels.length > 0 || /^(ROWNUM|FILE|SHEET)$/.test(split.column)) indirect();
    const [column, slot] = [this.slotOf(split.column), this.#bind(split.target)];
    return (row, quads) => {
      const parts = partsOf((row[column] as string | undefined) ?? "", split);
      if (isOptional && parts.length === 0) next(row, quads);
      for (const part of parts) {
        row[slot] = part.toWellFormed();
        next(row, quads);
      }
      row[slot] = undefined;
    };
  }

  #bind(name: string): number {
    if (this.bound.has(name)) indirect();
    this.bound.add(name);
    return this.slotOf(name);
  }

  #term(term: Term): (row: Value[], nodes: FreshNode[]) => Quad_Object | undefined {
    if (term.termType === "BlankNode") {
      if (!this.labels.includes(term.value)) this.labels.push(term.value);
      const index = this.labels.indexOf(term.value);
      return (_, nodes) => (nodes[index] ??= new FreshNode());
    }
    const evaluate = compileExpression(term as Expression, this.slotOf);
    return (row) => termOf(evaluate(row));
  }
}

function compile(query: ConstructQuery): Direct {
  const [compiler, where] = [new Compiler(), query.where ?? []];
  // Wherever it stands, a filter applies to the whole group.
  const filters = where.flatMap((pattern) =>
    pattern.type === "filter" ? compileExpression(pattern.expression, compiler.slotOf) : [],
  );
  const first = where
    .filter(({ type }) => type !== "filter")
    .reduceRight((next, pattern) => compiler.stage(pattern, next), compiler.template(query, filters));
  const inputs = compiler.slots.map((name) => (compiler.bound.has(name) ? undefined : name));
  return {
    hasBlankNodes: compiler.labels.length > 0,
    run(valueOf, quads) {
      const before = quads.length;
      try {
        first(
          inputs.map((name) => name && valueOf(name)),
          quads,
        );
        return true;
      } catch (error) {
        if (error !== INDIRECT) throw error;
        quads.length = before;
        return false;
      }
    },
  };
}

/** Undefined if the query has anything else. Call it before the query is rewritten for Oxigraph. */
export function compileDirect(query: ConstructQuery): Direct | undefined {
  try {
    return compile(query);
  } catch (error) {
    if (error !== INDIRECT) throw error;
    return undefined;
  }
}
