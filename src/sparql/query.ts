// A query from its first PREFIX to its last LIMIT, and the rules of grouping: SPARQL 1.1, sections 11.4 and 18.2.1.
import { close, expression, isCall, noUses, takeCondition, type Uses } from "./expressions.js";
import { group, MODIFIERS, values } from "./groups.js";
import { failOnHabit, nearest, unexpected } from "./habits.js";
import { keyOf, nameOf, type Reader, type Scope } from "./reader.js";
import { takeIri, takeLiteral, variable } from "./terms.js";
import { shown, type Token, UPDATE_KEYWORDS } from "./tokens.js";
import { PATTERN_KEYWORDS } from "./triples.js";

const FORMS = ["SELECT", "ASK", "CONSTRUCT", "DESCRIBE"];

export function query(reader: Reader): void {
  prologue(reader);
  if (reader.is("SELECT")) select(reader);
  else {
    if (reader.is(...UPDATE_KEYWORDS))
      reader.fail("updates are refused: the graph follows the files. Change the files instead.");
    if (reader.isKind("end") && reader.previous === reader.token)
      reader.fail("it is empty. Try SELECT * { ?s ?p ?o } LIMIT 10.");
    const form = keyOf(
      reader.take(...FORMS) ?? unexpected(reader, "SELECT, ASK, CONSTRUCT or DESCRIBE", [...FORMS, "PREFIX"]),
    );
    const isShort = form === "CONSTRUCT" && reader.is("FROM", "WHERE");
    if (form === "CONSTRUCT" && !isShort)
      group(reader, "only triples go after CONSTRUCT. Move this into WHERE { … }.");
    if (form === "DESCRIBE" && !reader.take("*")) {
      do if (!takeIri(reader)) variable(reader);
      while (reader.isKind("variable", "iri", "name"));
    }
    dataset(reader);
    if (isShort) {
      if (!reader.take("WHERE")) unexpected(reader, "WHERE");
      group(reader, "CONSTRUCT WHERE takes only triple patterns. Write CONSTRUCT { … } WHERE { … }.");
    } else if (form !== "DESCRIBE" || reader.is("WHERE", "{")) where(reader);
    modifiers(reader);
  }
  if (!reader.isKind("end")) leftOver(reader);
}

function prologue(reader: Reader): void {
  for (;;) {
    // No space is needed before the prefix.
    if (reader.is("PREFIX") || (reader.isKind("name") && /^prefix/i.test(reader.key))) {
      reader.next("PREFIX".length);
      const [, prefix] = /^([^:]*):$/.exec(reader.token.text) ?? [];
      if (prefix === undefined)
        reader.fail("a prefix ends with a colon. Write PREFIX ex: <https://example.org/>.");
      reader.prefixes.add(prefix);
      reader.next();
    } else if (reader.take("VERSION")) {
      takeLiteral(reader);
      continue;
    } else if (!reader.take("BASE")) return;
    if (!reader.isKind("iri")) unexpected(reader, "an IRI in angle brackets, such as <https://example.org/>");
    reader.next();
    if (reader.is(".", ";")) reader.fail(`nothing ends a PREFIX or BASE line. Remove this "${reader.key}".`);
  }
}

interface Column {
  target: Token;
  /** Unset for a plain variable. */
  uses?: Uses;
}

export function select(reader: Reader): Scope {
  reader.next();
  reader.take("DISTINCT", "REDUCED");
  const star = reader.take("*");
  const columns: Column[] = [];
  while (!star && (reader.isKind("variable") || reader.is("("))) columns.push(column(reader));
  if (!reader.is("FROM", "WHERE", "{") || !(star ?? columns[0]))
    badColumn(reader, columns.at(-1)?.target ?? star);
  dataset(reader);
  const scope = where(reader);
  const { keys, uses } = modifiers(reader);
  // What follows may be the GROUP BY, misspelled or out of its place.
  if (!reader.isKind("end") && !reader.is("}") && !startsPattern(reader)) leftOver(reader);

  const isGrouped =
    keys !== undefined || [uses, ...columns.map((one) => one.uses)].some((one) => one?.aggregates[0]);
  if (star && isGrouped)
    reader.fail(
      "SELECT * cannot go with grouping. Name the grouped variables, and aggregates such as (COUNT(*) AS ?n).",
      star,
    );
  const selected: Scope = new Set();
  for (const { target, uses } of columns) {
    const loose = (uses?.variables ?? [target]).find(
      (one) => !keys?.has(nameOf(one)) && !selected.has(nameOf(one)),
    );
    if (isGrouped && loose) {
      const cure = keys ? `Add ${loose.text} to GROUP BY` : `Add GROUP BY ${loose.text} after the "}"`;
      reader.fail(
        `${loose.text} is neither grouped nor aggregated. ${cure}, or use SAMPLE(${loose.text}).`,
        loose,
      );
    }
    if (selected.has(nameOf(target)))
      reader.fail(`${target.text} is selected twice. Remove or rename one.`, target);
    if (uses && (keys ?? scope).has(nameOf(target)))
      reader.fail(`${target.text} is already in use. Put a new name after AS.`, target);
    selected.add(nameOf(target));
  }
  return star ? scope : selected;
}

const startsPattern = (reader: Reader) => reader.isKind("variable", "name", "iri") || reader.is("{", ".");

function column(reader: Reader): Column {
  if (reader.isKind("variable")) return { target: reader.next() };
  const [before, open, uses] = [keyOf(reader.previous), reader.next(), noUses()];
  expression(reader, uses);
  if (reader.isKind("variable")) reader.fail(`AS is missing. Write AS ${reader.token.text}.`);
  if (
    reader.is(")") &&
    before === "DISTINCT" &&
    uses.variables[0]?.start === open.end &&
    uses.variables[0].end === reader.token.start
  )
    reader.fail(
      `DISTINCT is not a function. Write DISTINCT ${reader.previous.text}, with no brackets.`,
      open,
    );
  if (reader.is(")")) {
    const inner = reader.quote(open).slice(1);
    reader.fail(
      `a selected expression needs AS and a name, inside its brackets. Write (${inner} AS ?name).`,
      open,
    );
  }
  if (!reader.take("AS")) close(reader, open, open);
  const target = variable(reader);
  close(reader, open, open);
  return { target, uses };
}

function badColumn(reader: Reader, last?: Token): never {
  const first = reader.token;
  if (reader.is(",")) reader.fail("only spaces go between the variables of SELECT. Remove this comma.");
  if (reader.is("AS") && last) reader.fail(`renaming needs round brackets. Write (${last.text} AS ?name).`);
  if (reader.is("+", "/", "||") && last)
    reader.fail("a selected expression needs round brackets and a name. Write (… AS ?name).");
  if (reader.is("DISTINCT")) reader.fail("DISTINCT goes straight after SELECT. Move it there.");
  if (last && (reader.is("*") || last.text === "*") && reader.isKind("variable", "mark") && !reader.is(")"))
    reader.fail('select either "*" or variables, and then write the pattern in braces: { … }.');
  if (isCall(reader) && !reader.is("WHERE")) {
    takeCondition(reader, noUses());
    const call = reader.quote(first);
    const name =
      reader.take("AS") && reader.isKind("variable")
        ? reader.token.text
        : `?${keyOf(first).toLowerCase().replace(/\W/g, "")}`;
    reader.fail(
      `${shown(first)} needs round brackets around it, and a name. Write (${call} AS ${name}).`,
      first,
    );
  }
  const keywords = ["WHERE", "DISTINCT", "FROM"];
  if (reader.isKind("word") && !reader.is(...keywords, "COUNT") && !nearest(reader.key, keywords))
    variable(reader);
  if (reader.is("COUNT")) reader.fail("COUNT needs round brackets and a name. Write (COUNT(*) AS ?count).");
  if (!last && reader.is("{", "WHERE", "FROM"))
    reader.fail('SELECT does not say what to give. Add variables after it, or "*" for all.', reader.previous);
  unexpected(reader, last ? "WHERE and a pattern in braces: { … }" : 'variables or "*"', keywords);
}

function dataset(reader: Reader): void {
  while (reader.take("FROM")) {
    reader.take("NAMED");
    if (!takeIri(reader))
      reader.fail(
        "FROM takes a graph's IRI, and there are no tables. Leave it out, and match a class: WHERE { ?x a doc:File }.",
      );
  }
}

function where(reader: Reader): Scope {
  reader.take("WHERE");
  return group(reader);
}

/** `keys` are the variables of GROUP BY, if there is one. */
function modifiers(reader: Reader): { keys?: Scope; uses: Uses } {
  const uses = noUses();
  const keys = takeBy(reader, "GROUP") ? new Set<string>() : undefined;
  if (keys) list(reader, "GROUP BY", () => takeKey(reader, keys));
  if (reader.take("HAVING")) {
    const keyword = reader.previous;
    list(
      reader,
      "HAVING",
      () =>
        takeCondition(reader, uses) ||
        (reader.previous === keyword &&
          reader.fail("HAVING needs round brackets. Write HAVING(…).", keyword)),
    );
    if (/^[=<>!]/.test(reader.key))
      reader.fail(
        "HAVING needs round brackets around its whole condition. Write HAVING(COUNT(?x) > 1).",
        keyword,
      );
  }
  if (takeBy(reader, "ORDER")) list(reader, "ORDER BY", () => takeOrder(reader, uses));
  const slices = new Set<string>();
  while (reader.is("LIMIT", "OFFSET") && !slices.has(reader.key)) {
    slices.add(keyOf(reader.next()));
    if (!/^\d+$/.test(reader.key)) unexpected(reader, "a whole number");
    reader.next();
    if (reader.is(","))
      reader.fail(
        "LIMIT takes one number, with no comma. To skip rows, add OFFSET, as in LIMIT 10 OFFSET 20.",
      );
  }
  if (reader.take("VALUES")) values(reader);
  return { keys, uses };
}

function takeBy(reader: Reader, keyword: string): boolean {
  if (!reader.take(keyword)) return false;
  return Boolean(reader.take("BY") ?? reader.fail(`BY is missing. Write ${keyword} BY.`, reader.previous));
}

function list(reader: Reader, clause: string, takeItem: () => boolean): void {
  const ends = () => reader.is(...MODIFIERS, ...PATTERN_KEYWORDS);
  if (reader.isKind("number"))
    reader.fail(`${clause} takes variables, and not their positions. Name the variable.`);
  if (ends() || !takeItem()) variable(reader);
  while (!ends() && takeItem());
  if (reader.is(",")) reader.fail(`only spaces go between the parts of ${clause}. Remove this comma.`);
}

function takeKey(reader: Reader, keys: Scope): boolean {
  const uses = noUses();
  if (reader.isKind("variable")) keys.add(nameOf(reader.next()));
  else if (reader.is("(")) {
    const [open, first] = [reader.next(), reader.token];
    expression(reader, uses);
    if (reader.take("AS")) keys.add(nameOf(variable(reader)));
    else if (first.kind === "variable" && first.end === reader.previous.end) keys.add(nameOf(first));
    close(reader, open, open);
  } else if (!takeCondition(reader, uses)) return false;
  if (uses.aggregates[0])
    reader.fail("GROUP BY cannot use an aggregate. Group by the variables beside it.", uses.aggregates[0]);
  return true;
}

function takeOrder(reader: Reader, uses: Uses): boolean {
  if (reader.isKind("variable")) return Boolean(reader.next());
  if (reader.is("ASC", "DESC")) {
    const { previous, following, key } = reader;
    const sorted = [previous, following].find(({ kind }) => kind === "variable")?.text ?? "…";
    if (following.text !== "(")
      reader.fail(`${key} goes around what is sorted. Write ORDER BY ${key}(${sorted}).`);
    reader.next();
  }
  return takeCondition(reader, uses);
}

function leftOver(reader: Reader): never {
  const { key } = reader;
  if (key === "}") reader.fail('this "}" closes nothing. Remove it, or add the "{" that opens it.');
  if (reader.is(";", ".") && reader.following.kind === "end")
    reader.fail(`nothing ends a query. Remove this "${key}".`);
  if (key === ";" || FORMS.includes(key))
    reader.fail("only one query can be sent at a time. Remove the other, or make it a subquery in braces.");
  if (MODIFIERS.includes(key))
    reader.fail(
      `${key} is out of place. The order is GROUP BY, HAVING, ORDER BY, LIMIT, OFFSET, and each comes once.`,
    );
  if (key === "WHERE")
    reader.fail("WHERE comes once, before the braces. For a condition, write FILTER(…) inside them.");
  if (key === "FROM") reader.fail("FROM goes before WHERE. Move it there.");
  if (key === "UNION")
    reader.fail("UNION goes inside the query's braces. Write WHERE { { … } UNION { … } }.");
  failOnHabit(reader);
  if (startsPattern(reader) || reader.is(...PATTERN_KEYWORDS))
    reader.fail(
      `${shown(reader.token)} is outside the braces. Move it before the last "}", or remove a "}" that comes too early.`,
    );
  unexpected(reader, "GROUP BY, ORDER BY, LIMIT or nothing", [...MODIFIERS, "FILTER"]);
}
