// A file of CONSTRUCT queries as Tarql takes them, rewritten into what Oxigraph can run on a batch of rows.
import { DataFactory } from "n3";
import sparqljs, { type ConstructQuery, type Expression, type Pattern, type Triple } from "sparqljs";
import { PREFIXES } from "../../../rdf/vocabulary.js";
import { lineBreaksIn } from "../line-error.js";
import { compileDirect, type Direct } from "./direct.js";
import { type Split, splitsOf } from "./splits.js";
import { APF, call, type Casting, OWN, rewriteFunction, ruleOf, TARQL, variable } from "./functions.js";
import { transform } from "../../../rdf/syntax-tree.js";

export interface Query {
  /** The query, given a VALUES block for the rows and one for each split. */
  text(rows: string, splits: string[]): string;
  /** The variables that a row supplies. */
  inputs: string[];
  splits: Split[];
  /** For each BIND that is watched, what to say when it loses a value. */
  losses: string[];
  /** The same query without Oxigraph, if it is simple enough. */
  direct?: Direct;
}

export interface Mapping {
  queries: Query[];
  /** The variables that the mapping tests with BOUND or COALESCE. A table need not have them. */
  optional: Set<string>;
}

/** The subject of the triples that report a lost value. The predicate ends in the number of the BIND. */
export const LOST = "urn:quadmill:lost:";

const MARKER = "urn:quadmill:mapping:";

const TOKEN =
  /("""|'''|"|')(?:\\[^]|(?!\1)[^\\])*\1|<[^<>\s"]*>|#.*|(?<![\w?$:-])(PREFIX|BASE|CONSTRUCT)(?![\w:-])/gi;

/** Each is led by as many line breaks as came before it, so that an error names the right line. */
function queryTexts(text: string): string[] {
  const starts = [0];
  let inQuery = false;
  for (const { 2: keyword, index } of text.matchAll(TOKEN)) {
    if (!keyword) continue;
    if (inQuery) starts.push(index);
    inQuery = keyword.toUpperCase() === "CONSTRUCT";
  }
  return starts.map(
    (start, n) => "\n".repeat(lineBreaksIn(text, 0, start)) + text.slice(start, starts[n + 1]),
  );
}

const values = (name: string): Pattern => ({
  type: "service",
  name: DataFactory.namedNode(MARKER + name),
  silent: false,
  patterns: [],
});

function variablesIn(tree: unknown): string[] {
  const names: string[] = [];
  transform(tree, (node) => void (node.termType === "Variable" && names.push(node.value as string)));
  return names;
}

/** SPARQL leaves a BIND that fails unbound, so "1,5" would vanish. A further triple reports where that happened. */
function watchLosses(query: ConstructQuery): string[] {
  const losses: string[] = [];
  for (const pattern of [...(query.where ?? [])]) {
    const rule = pattern.type === "bind" && ruleOf(pattern.expression);
    if (!rule) continue;
    const lost = variable(`${OWN}lost${losses.length}`);
    const condition = call("&&", call("!", call("bound", pattern.variable)), rule.holdsValue);
    const expression: Expression = call("if", condition, variable(`${OWN}index`), call("coalesce"));
    query.where?.push({ type: "bind", variable: lost, expression });
    (query.template ??= []).push({
      subject: DataFactory.namedNode(LOST),
      predicate: DataFactory.namedNode(LOST + losses.length),
      object: lost,
    });
    const from = [...new Set(variablesIn(pattern.expression))].map((name) => `?${name}`).join(", ");
    losses.push(`the value of ${from || `?${pattern.variable.value}`} ${rule.advice}`);
  }
  return losses;
}

function compileQuery(
  query: ConstructQuery,
  prefixes: Record<string, string>,
  mapping: Mapping,
  base: string,
  casting: Casting,
): void {
  const { limit, offset = 1, group } = query as { limit?: number; offset?: number; group?: unknown };
  // "OFFSET 1" is Tarql's old way to say that there is a header.
  if (limit !== undefined || offset > 1 || group)
    throw new Error("LIMIT, OFFSET and GROUP BY are not supported; filter on ?ROWNUM");
  if (query.values) query.where?.unshift({ type: "values", values: query.values });
  transform(query.where, (node) => {
    if (node.operator === "bound" || node.operator === "coalesce")
      for (const name of variablesIn(node)) mapping.optional.add(name);
  });
  const direct = compileDirect(query);
  const losses = watchLosses(query);
  const splits: Split[] = [];
  const bound = new Set<string>();
  let calls = 0;

  const patterns = transform(query.where ?? [], (node) => {
    if (node.type === "service" || node.type === "query")
      throw new Error("SERVICE and subqueries are not supported: a mapping sees one row");
    if (node.type === "values")
      for (const name of (node.values as object[]).flatMap(Object.keys)) bound.add(name.slice(1));
    if (node.type === "bind") {
      const [name = ""] = variablesIn(node.variable);
      if (variablesIn(node.expression).includes(name))
        throw new Error(`BIND cannot change ?${name}; bind a new variable`);
      bound.add(name);
    }
    if (node.type !== "bgp")
      return rewriteFunction(node, prefixes, () => `${mapping.queries.length}.${calls++}`, casting);
    return {
      type: "group",
      patterns: splitsOf(node.triples as Triple[]).map((split) => values(String(splits.push(split) - 1))),
    };
  });
  for (const { target } of splits) bound.add(target);
  if (splits.some(({ column }) => bound.has(column))) throw new Error("apf:strSplit splits only a column");
  const used = [...variablesIn([query.template, patterns]), ...splits.map(({ column }) => column)];
  const inputs = [...new Set(used.filter((name) => !bound.has(name)))];

  const where = [{ ...values("rows"), patterns }] as Pattern[];
  const { template } = query;
  const text = new sparqljs.Generator().stringify({
    type: "query",
    queryType: "CONSTRUCT",
    base,
    prefixes: {},
    template,
    where,
  });
  const marker = new RegExp(`SERVICE <${MARKER}(\\w+)>( \\{\\s*\\})?`, "g");
  mapping.queries.push({
    inputs,
    splits,
    losses,
    direct,
    // LATERAL lets a nested group, such as an OPTIONAL, see the row.
    text: (rows, parts) =>
      text.replace(marker, (_, name: string, empty = "") =>
        name === "rows" ? `${rows} LATERAL${empty as string}` : (parts[Number(name)] ?? ""),
      ),
  });
}

/** Throws if it is not a mapping that can be run. */
export function compileMapping(text: string, baseIRI: string, casting: Casting = {}): Mapping {
  const mapping: Mapping = { queries: [], optional: new Set() };
  const prefixes: Record<string, string> = { ...PREFIXES, tarql: TARQL, apf: APF };
  for (const queryText of queryTexts(text)) {
    const query = new sparqljs.Parser({ prefixes, baseIRI }).parse(queryText);
    if (query.type !== "query" || query.queryType !== "CONSTRUCT")
      throw new Error("expected a SPARQL CONSTRUCT query");
    Object.assign(prefixes, query.prefixes);
    baseIRI = query.base ?? baseIRI;
    compileQuery(query, prefixes, mapping, baseIRI, casting);
  }
  return mapping;
}
