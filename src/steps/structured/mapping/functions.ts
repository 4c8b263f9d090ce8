// Functions that Tarql has and Oxigraph lacks, and those whose result would differ from run to run.
import { DataFactory } from "n3";
import type { Expression, OperationExpression } from "sparqljs";
import { PREFIXES, xsd } from "../../../rdf/vocabulary.js";
import type { TreeNode } from "../../../rdf/syntax-tree.js";

export const TARQL = "http://tarql.github.io/tarql#";
export const APF = "http://jena.apache.org/ARQ/property#";

/** Starts the name of each variable that is Quadmill's own. */
export const OWN = "quadmill__";

export const variable = (name: string) => DataFactory.variable(name);
export const call = (operator: string, ...args: Expression[]): OperationExpression => ({
  type: "operation",
  operator,
  args,
});

const text = (value: string) => DataFactory.literal(value);
const integer = (value: number) => DataFactory.literal(String(value), DataFactory.namedNode(xsd("integer")));
const cast = (type: string, value: Expression): Expression => ({
  type: "functionCall",
  function: DataFactory.namedNode(xsd(type)),
  args: [value],
});

/** An expression that is an error. */
const NOTHING = call("coalesce");

/** Spellings that spreadsheets and databases write, and that have one meaning: TRUE, 1.5E+03, a space for the T. */
const RESPELLINGS = new Map<string, (value: Expression) => Expression>([
  ["boolean", (value) => call("lcase", value)],
  ["decimal", (value) => call("str", cast("double", value))],
  ["dateTime", (value) => call("replace", value, text(" "), text("T"))],
]);

export interface Casting {
  /** A cast of a number that is too long for Oxigraph keeps its digits. Otherwise it is rounded, or fails. */
  keepsDigits?: boolean;
}

/** Oxigraph keeps a literal that it cannot take by value as it was written. */
const keepingDigits = (type: string, pattern: string, value: Expression, otherwise: Expression) =>
  call(
    "if",
    call("regex", call("str", value), text(pattern)),
    call("strdt", call("str", value), DataFactory.namedNode(xsd(type))),
    otherwise,
  );

export const INTEGERS = /^(int|long|short|byte|unsigned\w+|(non)?(positive|negative)Integer)$/i;

/** An operator in lower case, or a function's IRI. */
export function nameOf(node: TreeNode): string | undefined {
  if (node.type === "operation") return (node.operator as string).toLowerCase();
  return node.type === "functionCall" ? (node.function as { value: string }).value : undefined;
}

export const castOf = (name = ""): string | undefined =>
  name.startsWith(PREFIXES.xsd) ? name.slice(PREFIXES.xsd.length) : undefined;

/** The same for one row of one file, and different for any other. */
const hashOfRow = (salt: Expression) => call("md5", call("concat", variable(`${OWN}row`), text(" "), salt));

/** Version 8 of RFC 9562, which is for UUIDs of one's own making. */
function uuid(salt: string): Expression {
  const part = (start: number, length: number) =>
    call("substr", hashOfRow(text(salt)), integer(start), integer(length));
  return call(
    "concat",
    part(1, 8),
    text("-"),
    part(9, 4),
    text("-8"),
    part(14, 3),
    text("-8"),
    part(18, 3),
    text("-"),
    part(21, 12),
  );
}

/** `place` gives a name for this call, unlike that of any other. */
export function rewriteFunction(
  node: TreeNode,
  prefixes: Record<string, string>,
  place: () => string,
  { keepsDigits }: Casting,
): Expression | undefined {
  const name = nameOf(node);
  const [argument] = (node.args ?? []) as Expression[];
  if (name === "now" || name === "rand") {
    throw new Error(
      `${name.toUpperCase()}() is not supported: the same file must always give the same triples`,
    );
  }
  if (name === "struuid") return uuid(place());
  if (name === "uuid") return call("iri", call("concat", text("urn:uuid:"), uuid(place())));
  if (!argument) return undefined;
  // Oxigraph gives all rows one node for one label. SPARQL gives each its own.
  if (name === "bnode") return call("bnode", hashOfRow(argument));

  const byPrefix = (prefix: Expression, result: (namespace: Expression) => Expression) =>
    call(
      "coalesce",
      ...Object.entries(prefixes).map(([known, iri]) =>
        call("if", call("=", prefix, text(known)), result(text(iri)), NOTHING),
      ),
    );
  if (name === `${TARQL}expandPrefix`) return byPrefix(argument, (namespace) => namespace);
  if (name === `${TARQL}expandPrefixedName`) {
    const [prefix, rest] = [call("strbefore", argument, text(":")), call("strafter", argument, text(":"))];
    return call(
      "if",
      call("contains", argument, text(":")),
      byPrefix(prefix, (namespace) => call("iri", call("concat", namespace, rest))),
      NOTHING,
    );
  }

  const type = castOf(name) ?? "";
  if (INTEGERS.test(type) || (keepsDigits && type === "integer")) {
    const whole = cast("integer", argument);
    return keepsDigits ? keepingDigits("integer", "^-?[0-9]+$", argument, whole) : whole;
  }
  if (type === "anyURI") return call("strdt", call("str", argument), DataFactory.namedNode(xsd(type)));
  const respell = RESPELLINGS.get(type);
  if (!respell) return undefined;
  const orElse = (respelled: Expression) => call("coalesce", cast(type, argument), respelled);
  if (!keepsDigits || type !== "decimal") return orElse(cast(type, respell(argument)));
  const exact = (value: Expression, otherwise: Expression) =>
    keepingDigits(type, "^-?[0-9]+([.][0-9]+)?$", value, otherwise);
  return exact(argument, orElse(exact(respell(argument), NOTHING)));
}

/** For a cast or an IRI: the rule for when its failure loses a value. Failing on "N/A" or an empty cell loses none. */
export function ruleOf(expression: Expression): { holdsValue: Expression; advice: string } | undefined {
  const node = expression as unknown as TreeNode;
  const name = nameOf(node);
  const [argument] = (node.args ?? []) as Expression[];
  if (!argument) return undefined;
  const has = (pattern: string) => call("regex", call("str", argument), text(pattern), text("i"));
  if (name === "iri" || name === "uri") {
    return {
      holdsValue: has("."),
      advice: "does not make a valid IRI. Use ENCODE_FOR_URI, or COALESCE(IRI(…)) to leave it out.",
    };
  }
  const type = castOf(name);
  if (type === undefined) return undefined;
  return {
    holdsValue: has(type === "boolean" ? "^(y|yes|n|no|t|f)$" : "\\d"),
    advice: `is not spelled as an xsd:${type}, and is not guessed. Respell it with REPLACE, or use COALESCE(xsd:${type}(…)) to leave it out.`,
  };
}
