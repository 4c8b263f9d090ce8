// Triple patterns, with their paths, lists and blank nodes, and SPARQL 1.2's triples within triples.
import { failOnHabit, unexpected } from "./habits.js";
import { nameOf, type Reader, type Scope } from "./reader.js";
import { bareWord, isBlankNode, takeIri, takeLiteral } from "./terms.js";
import { shown, type Token } from "./tokens.js";

/** The keywords that may follow a triple pattern with no dot. */
export const PATTERN_KEYWORDS = [
  "FILTER",
  "OPTIONAL",
  "BIND",
  "VALUES",
  "MINUS",
  "GRAPH",
  "SERVICE",
  "LATERAL",
];

const isTerm = ({ kind }: Token) => ["variable", "iri", "name", "string", "number"].includes(kind);

export const startsNode = (reader: Reader): boolean =>
  isTerm(reader.token) || reader.is("[", "(", "+", "-", "TRUE", "FALSE") || reader.sees("<<");

const startsVerb = (reader: Reader) =>
  reader.isKind("variable", "iri", "name") || reader.token.text === "a" || reader.is("^", "!", "(");

/** One subject, with all that is said of it. */
export function triples(reader: Reader, scope: Scope): void {
  const [before, first] = [reader.previous, reader.token];
  const mayStandAlone =
    (reader.is("[", "(") && !["]", ")"].includes(reader.following.text)) || reader.sees("<<");
  node(reader, scope, "a subject");
  if (mayStandAlone && !startsVerb(reader)) return;
  const isHalf = isTerm(reader.token) && [".", ";", "}"].includes(reader.following.text);
  if (before.text === "." && first.kind !== "variable" && isHalf)
    reader.fail(
      `${reader.quote(first, reader.token)} has only two of subject, property and value. To keep the subject before it, change this "." to ";".`,
      before,
    );
  properties(reader, scope);
}

function properties(reader: Reader, scope: Scope): void {
  let semicolon: Token | undefined;
  do {
    const first = reader.token;
    verb(reader, scope);
    do object(reader, scope);
    while (reader.take(","));
    if (semicolon && first.kind === "variable" && isTerm(reader.token) && !reader.onNewLine)
      reader.fail(
        `";" keeps the subject, but ${shown(first)} starts a new one. Change this ";" to ".".`,
        semicolon,
      );
    semicolon = reader.take(";");
    while (reader.take(";"));
  } while (semicolon && startsVerb(reader));
}

function object(reader: Reader, scope: Scope): void {
  const comma = reader.previous.text === "," ? reader.previous : undefined;
  node(reader, scope, "a value, a variable or an IRI");
  if (comma && !reader.onNewLine && (isTerm(reader.token) || reader.token.text === "a"))
    reader.fail(
      '"," gives one property another value. Change it to ";" before another property, or to "." before another subject.',
      comma,
    );
  for (;;) {
    if (!(reader.touches && reader.previous.kind === "name") && reader.take("~")) {
      if (reader.isKind("variable", "iri", "name") || reader.is("[")) node(reader, scope, "a reifier");
    } else if (reader.takeMark("{|")) {
      properties(reader, scope);
      if (!reader.takeMark("|}")) unexpected(reader, '"|}"');
    } else return;
  }
}

function node(reader: Reader, scope: Scope, wanted: string): void {
  if (takeTripleTerm(reader, scope)) return;
  if (reader.isKind("variable")) scope.add(nameOf(reader.next()));
  else if (isBlankNode(reader.token)) reader.next();
  else if (reader.is("[", "(")) {
    const open = reader.next();
    if (open.text === "(") while (startsNode(reader)) node(reader, scope, wanted);
    else if (!reader.is("]")) properties(reader, scope);
    const end = open.text === "(" ? ")" : "]";
    if (reader.take(end)) return;
    failOnHabit(reader);
    if (open.text === "(" && /^[=<>!]/.test(reader.key))
      reader.fail("a condition needs FILTER before its brackets.", open);
    reader.fail(`this "${open.text}" is not closed. Add "${end}" after ${shown(reader.previous)}.`, open);
  } else if (!takeIri(reader) && !takeLiteral(reader)) missing(reader, wanted);
}

function missing(reader: Reader, wanted: string): never {
  if (reader.isKind("end") || reader.is(".", ";", "}", ...PATTERN_KEYWORDS))
    reader.fail(
      `a triple pattern needs a subject, a property and a value. Add ${wanted} after ${shown(reader.previous)}.`,
      reader.previous,
    );
  if (reader.isKind("word")) bareWord(reader);
  if (reader.is(","))
    reader.fail("only spaces go between a subject, a property and a value. Remove this comma.");
  if (
    reader.is("=", "==", "!=", "<", ">", "<=", ">=") &&
    !/^<[a-z]/i.test(reader.text.slice(reader.token.start, reader.token.start + 2))
  )
    reader.fail("a comparison belongs in a filter. Give the value a variable, and write FILTER(?x = …).");
  unexpected(reader, wanted);
}

export function takeTripleTerm(reader: Reader, scope: Scope): boolean {
  const end = reader.takeMark("<<(") ? ")>>" : reader.takeMark("<<") && ">>";
  if (!end) return false;
  node(reader, scope, "a subject");
  verb(reader, scope);
  object(reader, scope);
  return Boolean(reader.takeMark(end) ?? unexpected(reader, `"${end}"`));
}

function verb(reader: Reader, scope: Scope): void {
  if (!reader.isKind("variable")) return path(reader);
  scope.add(nameOf(reader.next()));
  if (reader.is("*", "/", "|") || (reader.is("+") && reader.touches))
    reader.fail(
      "a path cannot have a variable in it. Name the property, or write one triple pattern for each step.",
      reader.previous,
    );
}

function path(reader: Reader): void {
  do {
    while (reader.take("^", "!"));
    if (reader.take("(")) {
      if (!reader.is(")")) path(reader);
      if (!reader.take(")")) unexpected(reader, '")"');
    } else if (reader.token.text === "a") reader.next();
    else if (!takeIri(reader)) missing(reader, "a property");
    // A plus that touches a number is its sign.
    if (!reader.is("+") || reader.following.start > reader.token.end || reader.following.kind !== "number")
      reader.take("?", "*", "+");
    if (reader.is("{") && reader.touches)
      reader.fail("a path cannot count its steps. Use * or +, or repeat the property with / between.");
  } while (reader.take("/", "|"));
}
