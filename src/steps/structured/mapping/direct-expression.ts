// The usual expressions of a mapping, as JavaScript. Oxigraph remains the judge of what they mean: here they are only
// worked out for values that leave no doubt.
import type { Literal, NamedNode } from "@rdfjs/types";
import { DataFactory } from "n3";
import type { Expression } from "sparqljs";
import { iriProblem } from "../../../rdf/iri-check.js";
import { isLanguageTag, isWellTyped } from "../../../rdf/literal.js";
import type { TreeNode } from "../../../rdf/syntax-tree.js";
import { PREFIXES, xsd } from "../../../rdf/vocabulary.js";
import { canonicalInteger } from "../../../rdf/xsd-numbers.js";
import { castOf, INTEGERS, nameOf } from "./functions.js";
import { literal } from "../literal.js";

/** A string is a plain literal. Undefined is an unbound variable, or an expression that failed. */
export type Value = string | boolean | NamedNode | Literal | undefined;

/** Takes the value of each variable, by its slot. */
export type Evaluate = (row: Value[]) => Value;

/** Thrown for an expression, or a row, that Oxigraph must work out. It is made once, since a stack trace is slow. */
export const INDIRECT = new Error("left to Oxigraph");

export function indirect(): never {
  throw INDIRECT;
}

const text = (value: Value): string => (typeof value === "string" ? value : indirect());

/** Resolving it against a base can't change it, since it has no dot segment. */
const iri = (value: string): NamedNode =>
  iriProblem(value) === undefined && !/[/:]\./.test(value) ? DataFactory.namedNode(value) : indirect();

/** Unicode's versions agree on the case of these. */
const latin = (value: Value) => (/^[\0-\u017f]*$/.test(text(value)) ? text(value) : indirect());

export const truthOf = (value: Value): boolean | undefined =>
  typeof value === "object" ? indirect() : typeof value === "string" ? value !== "" : value;

const INTEGER = DataFactory.namedNode(xsd("integer"));

export const integer = (value: number): Literal => literal(String(value), INTEGER);

function str(value: Value): string {
  if (typeof value !== "object") return text(value);
  if (value.termType === "NamedNode" || value.language) return value.value;
  return (INTEGER.equals(value.datatype) && canonicalInteger(value.value)) || indirect();
}

function strdt(value: Value, type: Value): Value {
  if (typeof type !== "object" || type.termType !== "NamedNode" || type.value.startsWith(PREFIXES.rdf))
    indirect();
  return type.value === xsd("string") ? text(value) : literal(text(value), type);
}

const encoded = (value: string) =>
  /^[\w.~-]*$/.test(value)
    ? value
    : encodeURIComponent(value).replace(
        /[!'()*]/g,
        (char) => `%${char.charCodeAt(0).toString(16).toUpperCase()}`,
      );

/** Only for a pattern that has no operator, or is one character with a backslash. */
function replace(value: Value, pattern: Value, by: Value, flags: Value): string {
  const isPlain = flags === undefined && /^(?:[\w ,;:/@%'"=-]+|\\[.$+*?()|])$/.test(text(pattern));
  if (!isPlain || /[$\\]/.test(text(by))) indirect();
  return text(value).replaceAll(text(pattern).replace("\\", ""), text(by));
}

function around(value: string, mark: string): [before: string, after: string] {
  const at = value.indexOf(mark);
  return at < 0 ? ["", ""] : [value.slice(0, at), value.slice(at + mark.length)];
}

/** Each of these fails if an argument does, and is then not called. */
const STRICT = new Map<string, (...args: Value[]) => Value>(
  Object.entries({
    str,
    strdt,
    replace,
    iri: (a) => iri(text(a)),
    uri: (a) => iri(text(a)),
    concat: (...args) => args.reduce<string>((all, each) => all + text(each), ""),
    encode_for_uri: (a) => encoded(text(a)),
    strlang: (a, tag) => (isLanguageTag(text(tag)) ? DataFactory.literal(text(a), text(tag)) : indirect()),
    lcase: (a) => latin(a).toLowerCase(),
    ucase: (a) => latin(a).toUpperCase(),
    strbefore: (a, b) => around(text(a), text(b))[0],
    strafter: (a, b) => around(text(a), text(b))[1],
    contains: (a, b) => text(a).includes(text(b)),
    strstarts: (a, b) => text(a).startsWith(text(b)),
    strends: (a, b) => text(a).endsWith(text(b)),
    "=": (a, b) => text(a) === text(b),
    "!=": (a, b) => text(a) !== text(b),
    "!": (a) => !truthOf(a),
  } satisfies Record<string, (...args: Value[]) => Value>),
);

/** For each cast, the spellings that it takes as they are. */
const SPELLINGS = new Map([
  ["integer", /^-?\d{1,18}$/],
  ["decimal", /^-?\d{1,18}(\.\d{1,18})?$/],
  ["double", /^-?\d+(\.\d+)?([eE][+-]?\d\d?)?$/],
  ["boolean", /^(true|false|1|0)$/],
  ["date", /^\d{4}-\d\d-\d\d$/],
  ["dateTime", /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{1,9})?(Z|[+-]\d\d:\d\d)?$/],
]);

/** A cast that fails may lose a value, which only Oxigraph's query reports. */
function castTo(name: string): (value: Value) => Value {
  const type = INTEGERS.test(name) ? "integer" : name;
  const [spelling, datatype] = [SPELLINGS.get(type) ?? indirect(), DataFactory.namedNode(xsd(type))];
  return (value) => {
    let spelled = text(value);
    if (type === "boolean") spelled = spelled.toLowerCase();
    if (type === "dateTime") spelled = spelled.replace(" ", "T");
    const isValid =
      spelling.test(spelled) && (!type.startsWith("date") || isWellTyped(spelled, datatype.value));
    return isValid ? literal(spelled, datatype) : indirect();
  };
}

function strict(apply: (...args: Value[]) => Value, args: Evaluate[]): Evaluate {
  return (row) => {
    const values = args.map((argument) => argument(row));
    return values.includes(undefined) ? undefined : apply(...values);
  };
}

/** "||" is decided by any true, and "&&" by any false, even if another argument fails. */
const decidedBy =
  (deciding: boolean, args: Evaluate[]): Evaluate =>
  (row) => {
    const truths = args.map((argument) => truthOf(argument(row)));
    return truths.includes(deciding) ? deciding : truths.includes(undefined) ? undefined : !deciding;
  };

export function compileExpression(expression: Expression, slotOf: (variable: string) => number): Evaluate {
  if ("termType" in expression) {
    if (expression.termType === "Variable") {
      const slot = slotOf(expression.value);
      return (row) => row[slot];
    }
    if (expression.termType !== "NamedNode" && expression.termType !== "Literal") indirect();
    const isPlain = expression.termType === "Literal" && expression.datatype.value === xsd("string");
    if (!expression.value.isWellFormed()) indirect();
    const value = isPlain
      ? expression.value
      : expression.termType === "Literal"
        ? expression
        : iri(expression.value);
    return () => value;
  }
  const node = expression as unknown as TreeNode;
  const name = nameOf(node) ?? indirect();
  const args = (node.args as Expression[]).map((argument) => compileExpression(argument, slotOf));
  const [first, second, third] = args as [Evaluate, Evaluate, Evaluate];
  if (name === "bound") return (row) => first(row) !== undefined;
  if (name === "||" || name === "&&") return decidedBy(name === "||", args);
  if (name === "coalesce")
    return (row) => args.reduce<Value>((found, argument) => found ?? argument(row), undefined);
  if (name === "if") {
    return (row) => {
      const truth = truthOf(first(row));
      return truth === undefined ? undefined : (truth ? second : third)(row);
    };
  }
  const type = castOf(name);
  return strict(type && args.length === 1 ? castTo(type) : (STRICT.get(name) ?? indirect()), args);
}
