// Expressions. No tree is built, so operators need no precedence.
import { AGGREGATES, FUNCTIONS, insteadOf } from "./functions.js";
import { failOnHabit, unexpected } from "./habits.js";
import { keyOf, type Reader } from "./reader.js";
import { bareWord, takeIri, takeLiteral } from "./terms.js";
import { shown, type Token } from "./tokens.js";
import { takeTripleTerm } from "./triples.js";

/** What the expressions of a clause have used. */
export interface Uses {
  /** Those outside any aggregate. */
  variables: Token[];
  aggregates: Token[];
}

export const noUses = (): Uses => ({ variables: [], aggregates: [] });

export const COMPARISONS = ["<=", ">=", "!=", "=", "<", ">"];

export function expression(reader: Reader, uses: Uses): void {
  for (let compared = false; ;) {
    operand(reader, uses);
    if (reader.is("IN") || (reader.is("NOT") && keyOf(reader.following) === "IN")) {
      reader.take("NOT");
      reader.next();
      if (!reader.is("(")) unexpected(reader, 'a list in round brackets, such as ("a", "b")');
      argumentsOf(reader, uses);
    }
    if (["==", "<>", "!==", "=>", "=<", "//", "/*", "-- "].some((habit) => reader.sees(habit)))
      failOnHabit(reader);
    const comparison = COMPARISONS.find((mark) => reader.sees(mark));
    if (comparison && compared) reader.fail("comparisons cannot be chained. Write 1 < ?x && ?x < 9.");
    if (comparison) compared = Boolean(reader.takeMark(comparison));
    else if (reader.take("&&", "||")) compared = false;
    else if (!reader.take("+", "-", "*", "/")) return;
  }
}

function operand(reader: Reader, uses: Uses): void {
  while (reader.take("!", "+", "-"));
  if (reader.isKind("variable")) uses.variables.push(reader.next());
  else if (
    takeCondition(reader, uses) ||
    takeLiteral(reader) ||
    takeIri(reader) ||
    takeTripleTerm(reader, new Set())
  )
    return;
  else if (reader.isKind("word") && !reader.is("AS")) bareWord(reader);
  else unexpected(reader, "a value, a variable or a function");
}

export const isCall = (reader: Reader): boolean =>
  reader.isKind("word", "name", "iri") && reader.following.text === "(";

/** What FILTER takes: an expression in brackets, a call, or EXISTS. */
export function takeCondition(reader: Reader, uses: Uses): boolean {
  if (reader.is("(")) {
    const [before, open] = [reader.previous, reader.next()];
    if (reader.is("SELECT"))
      reader.fail(
        "a subquery is a pattern, and not a value. Write { SELECT … } beside the triple patterns, and share a variable with it.",
      );
    expression(reader, uses);
    close(reader, open, before);
  } else if (reader.is("EXISTS") || (reader.is("NOT") && keyOf(reader.following) === "EXISTS")) {
    reader.take("NOT");
    reader.next();
    reader.nested.group(reader);
  } else if (isCall(reader)) call(reader, uses);
  else if (
    reader.isKind("word") &&
    (FUNCTIONS.has(reader.key) || AGGREGATES.includes(reader.key)) &&
    reader.following.kind === "variable"
  )
    reader.fail(`${reader.key} needs round brackets. Write ${reader.key}(${reader.following.text}).`);
  else return false;
  return true;
}

function call(reader: Reader, uses: Uses): void {
  const { token: name, key } = reader;
  if (takeIri(reader)) return void argumentsOf(reader, uses);
  if (AGGREGATES.includes(key)) return aggregate(reader, uses);
  const arity = FUNCTIONS.get(key);
  if (!arity) {
    failOnHabit(reader);
    const instead = insteadOf(key);
    reader.fail(
      `SPARQL has no function ${shown(name)}. ${instead ? `Use ${instead}.` : "A store's own function needs its prefix or its IRI."}`,
    );
  }
  reader.next();
  argumentsOf(reader, uses, (count, isClosed) => {
    const { least, most } = arity;
    if (count <= most && (count >= least || !isClosed)) return;
    const takes = `${least === most ? least : `${least} or ${most}`} argument${most === 1 ? "" : "s"}`;
    reader.fail(
      `${key} takes ${takes}, and has ${count} here. Check its commas, and where its ")" is.`,
      name,
    );
  });
}

function argumentsOf(reader: Reader, uses: Uses, check?: (count: number, isClosed: boolean) => void): void {
  const [name, open] = [reader.previous, reader.next()];
  let count = 0;
  // A store's own aggregate looks like any other function.
  if (name.kind !== "word" && reader.take("DISTINCT")) uses = noUses();
  if (!reader.is(")")) {
    do {
      expression(reader, uses);
      count++;
    } while (reader.take(","));
  }
  check?.(count, reader.is(")"));
  close(reader, open, name);
}

function aggregate(reader: Reader, uses: Uses): void {
  const [key, name, open] = [reader.key, reader.next(), reader.next()];
  const inner = noUses();
  uses.aggregates.push(name);
  reader.take("DISTINCT");
  if (key !== "COUNT" || !reader.take("*")) expression(reader, inner);
  if (inner.aggregates[0])
    reader.fail(
      "one aggregate cannot be inside another. Work out the inner one in a subquery: { SELECT … }.",
      inner.aggregates[0],
    );
  if (key === "GROUP_CONCAT" && reader.is(";", ",", "SEPARATOR")) {
    const spelled = reader.take(";") && reader.take("SEPARATOR") && reader.take("=") && takeLiteral(reader);
    if (!spelled) {
      if (reader.previous.text === "=") failOnHabit(reader);
      reader.fail('write the separator so: GROUP_CONCAT(?x; SEPARATOR=", ").');
    }
  }
  if (reader.is(","))
    reader.fail(`${key} takes one argument. Give each its own ${key}(…), or join them with CONCAT.`);
  close(reader, open, name);
}

/** `before` is the token in front of the opening bracket, which tells a reader which one is meant. */
export function close(reader: Reader, open: Token, before: Token): void {
  if (reader.take(")")) return;
  failOnHabit(reader);
  const { previous, token } = reader;
  if (!reader.onNewLine && reader.isKind("variable", "string", "number", "name", "iri"))
    reader.fail(
      `something is missing between ${shown(previous)} and ${shown(token)}. Add a comma, an operator such as = or &&, or ")".`,
    );
  if (reader.is(","))
    reader.fail(
      'a comma separates only a function\'s arguments. Join conditions with &&, or look for a ")" that comes too early.',
    );
  if (reader.is("%", "^")) reader.fail(`SPARQL has no operator ${shown(token)}. It has + - * / and FLOOR.`);
  if (
    !reader.onNewLine &&
    ["CONTAINS", "REGEX", "STRSTARTS", "STRENDS"].includes(reader.key) &&
    !isCall(reader)
  )
    reader.fail(`${reader.key} is a function. Write ${reader.key}(?x, "text").`);
  const which = before.kind === "word" ? `the "(" after ${keyOf(before)}` : 'this "("';
  reader.fail(
    `${which} is not closed. Add ")" ${reader.isKind("end") ? "at the end" : `before ${shown(token)}`}.`,
    open,
  );
}
