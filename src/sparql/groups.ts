// What stands between braces.
import { close, expression, isCall, noUses, takeCondition, type Uses } from "./expressions.js";
import { FUNCTIONS } from "./functions.js";
import { failOnHabit, nearest, unexpected } from "./habits.js";
import { keyOf, nameOf, type Reader, type Scope } from "./reader.js";
import { bareWord, takeIri, takeLiteral, variable } from "./terms.js";
import { shown, type Token, tokenAt } from "./tokens.js";
import { PATTERN_KEYWORDS, startsNode, takeTripleTerm, triples } from "./triples.js";

export const MODIFIERS = ["GROUP", "HAVING", "ORDER", "LIMIT", "OFFSET"];

/** `onlyTriples` is the cure for anything else, where nothing else may be. */
export function group(reader: Reader, onlyTriples?: string): Scope {
  const open = reader.take("{") ?? unexpected(reader, "a pattern in braces: { … }", ["WHERE"]);
  const isSubquery = reader.is("SELECT");
  const scope = isSubquery ? reader.nested.select(reader) : new Set<string>();
  while (!reader.take("}")) {
    if (isSubquery && !reader.isKind("end"))
      reader.fail('a subquery needs braces of its own. Add "}" before this, or put { … } around the SELECT.');
    if (onlyTriples && reader.is("{", ...PATTERN_KEYWORDS)) reader.fail(onlyTriples);
    if (reader.is("{", ...PATTERN_KEYWORDS)) clause(reader, scope);
    else if (startsNode(reader)) {
      triples(reader, scope);
      if (!reader.is(".") && (startsNode(reader) || reader.token.text === "a")) missingDot(reader);
    } else stray(reader, open);
    reader.take(".");
  }
  return scope;
}

function missingDot(reader: Reader): never {
  const { previous } = reader;
  if (!reader.onNewLine) failOnHabit(reader);
  if (previous.text === ";") reader.fail('";" must be followed by a property. Change it to ".".', previous);
  const third = tokenAt(reader.text, reader.following.end);
  if (reader.isKind("name", "iri") && [".", ";", "}"].includes(third.text))
    reader.fail(
      `a ";" is missing after ${shown(previous)}. Add it, since a property of the same subject follows.`,
      previous,
    );
  reader.fail(
    `a dot is missing after ${shown(previous)}. End a triple pattern with ".", or with ";" if the next has the same subject.`,
    previous,
  );
}

function stray(reader: Reader, open: Token): never {
  const { key } = reader;
  if (reader.isKind("end"))
    reader.fail(
      'it ends before this "{" is closed. Add "}" at the end, or after an inner group that lacks it.',
      open,
    );
  if (MODIFIERS.includes(key)) {
    if (isClosedLater(reader)) reader.fail(`${key} goes outside the braces. Move it after the "}".`);
    reader.fail(`this "{" is not closed. Add "}" before ${key}.`, open);
  }
  if (key === "SELECT") reader.fail("a subquery needs braces of its own. Write { SELECT … }.");
  if (key === "UNION") reader.fail("UNION joins two groups in braces. Write { … } UNION { … }.");
  if (key === "WHERE") reader.fail("WHERE comes once, before the braces. For a condition, write FILTER(…).");
  if (key === "AS") reader.fail("AS goes inside the brackets. Write BIND(… AS ?name).");
  if (reader.is("&&", "||"))
    reader.fail(`${key} must be inside the filter's brackets. Write FILTER((…) ${key} (…)).`);
  if (reader.is("=", "!=", "<=", ">=", ">") || reader.sees("< "))
    reader.fail(
      "a comparison must be inside a filter's brackets. Write FILTER(… = …), with both sides in them.",
    );
  if (reader.is(")", "]"))
    reader.fail(`this "${key}" closes nothing. Remove it, or add the bracket that opens it.`);
  if (reader.is(".", ";", ",")) reader.fail(`this "${key}" follows no triple pattern. Remove it.`);
  if (!reader.isKind("word")) unexpected(reader, 'a triple pattern or "}"');
  if (isCall(reader) && FUNCTIONS.has(key))
    reader.fail(`${key}(…) cannot stand alone. Put it in FILTER(…), or in BIND(… AS ?name).`);
  if (nearest(key, [...PATTERN_KEYWORDS, "UNION"]))
    unexpected(reader, "a pattern", [...PATTERN_KEYWORDS, "UNION"]);
  bareWord(reader);
}

function isClosedLater({ text, token }: Reader): boolean {
  let depth = 0;
  for (let at = token; at.kind !== "end" && depth >= 0; at = tokenAt(text, at.end))
    depth += Number(at.text === "{") - Number(at.text === "}");
  return depth < 0;
}

function clause(reader: Reader, scope: Scope): void {
  const add = (more: Scope) => more.forEach((name) => scope.add(name));
  if (reader.is("{")) {
    do add(group(reader));
    while (reader.take("UNION"));
    return;
  }
  const key = keyOf(reader.next());
  if (key === "FILTER") filter(reader);
  else if (key === "BIND") bind(reader, scope);
  else if (key === "VALUES") add(values(reader));
  else if (key === "MINUS") group(reader);
  else {
    if (key === "SERVICE") reader.take("SILENT");
    if (key === "GRAPH" || key === "SERVICE") {
      if (reader.isKind("variable")) scope.add(nameOf(reader.next()));
      else if (!takeIri(reader)) unexpected(reader, "an IRI or a variable");
    }
    add(group(reader));
  }
}

function filter(reader: Reader): void {
  const [keyword, uses] = [reader.previous, noUses()];
  if (!takeCondition(reader, uses)) {
    if (reader.is("NOT", "EXIST"))
      reader.fail(
        "write FILTER NOT EXISTS { … } or FILTER EXISTS { … } for a pattern, and FILTER(!(…)) for a condition.",
      );
    reader.fail("FILTER needs round brackets around its condition. Write FILTER(…).", keyword);
  }
  refuseAggregates(reader, uses, "FILTER. Write HAVING(…), after GROUP BY");
}

function bind(reader: Reader, scope: Scope): void {
  const [keyword, uses] = [reader.previous, noUses()];
  const open = reader.take("(") ?? reader.fail("BIND needs round brackets. Write BIND(… AS ?name).", keyword);
  expression(reader, uses);
  refuseAggregates(reader, uses, "BIND. Select it instead, as in SELECT (COUNT(?x) AS ?n)");
  if (!reader.take("AS")) {
    failOnHabit(reader);
    reader.fail("BIND takes a value, AS and a new variable, all in its brackets. Write BIND(… AS ?name).");
  }
  const target = variable(reader);
  if (scope.has(nameOf(target)))
    reader.fail(
      `${target.text} already has a value here. Give BIND a new variable, or compare with FILTER.`,
      target,
    );
  scope.add(nameOf(target));
  close(reader, open, keyword);
}

function refuseAggregates(reader: Reader, { aggregates: [first] }: Uses, where: string): void {
  if (first) reader.fail(`${keyOf(first)} cannot be used in ${where}.`, first);
}

export function values(reader: Reader): Scope {
  const names: string[] = [];
  const inRows = reader.take("(");
  if (!inRows) names.push(nameOf(variable(reader)));
  else while (!reader.take(")")) names.push(nameOf(variable(reader)));
  if (!reader.take("{")) unexpected(reader, 'the values in braces, such as { "a" "b" }');
  while (!reader.take("}")) {
    if (!inRows) value(reader, '"}"');
    else {
      const open = reader.take("(") ?? unexpected(reader, 'a row in round brackets, or "}"');
      let count = 0;
      for (; !reader.take(")"); count++) value(reader, '")"');
      if (count !== names.length)
        reader.fail(
          `each row needs ${names.length} values, and this one has ${count}. Write UNDEF for one that is missing.`,
          open,
        );
    }
  }
  return new Set(names);
}

function value(reader: Reader, end: string): void {
  if (reader.take("UNDEF") || takeTripleTerm(reader, new Set()) || takeIri(reader) || takeLiteral(reader))
    return;
  if (reader.is(",")) reader.fail("only spaces go between the values of VALUES. Remove this comma.");
  unexpected(reader, `an IRI, a literal or ${end}`);
}
