// Simple mappings are run without Oxigraph, which stays the judge of what they give.
import fc from "fast-check";
import { expect, test } from "vitest";
import { compileMapping } from "../../src/steps/structured/mapping/compile.js";
import table from "../../src/steps/table/step.js";
import { saved, statementsOf } from "./structured.js";

const CELLS = [
  ...["", "7", "-0", "007", "+5", "1.50", "1,5", "-.5", "1.5E+03", "1e400", "9223372036854775808", "N/A"],
  ...[
    "2024-02-29",
    "2023-02-29",
    "0000-01-01",
    "2024-01-31 10:00:00",
    "2024-01-31T24:00:00.500+14:00",
    "TRUE",
    "0",
  ],
  ...[
    "https://example.org/a",
    "https://example.org/a/../b",
    "a b",
    "a;b;;a",
    "it's (50%)*!",
    "Straße İ ŉ",
    "ΟΔΟΣ 😀",
  ],
  ...["en-GB", 'say "no"\\\nagain'],
];
const quoted = (cell: string) => `"${cell.replaceAll('"', '""')}"`;
const csvOf = (cells: string[]) =>
  `id,x,y\n${cells.flatMap((x, n) => [x, cells[(n * 5 + 3) % cells.length]].map((y) => `r,${quoted(x)},${quoted(y)}\n`)).join("")}`;

const UNARY =
  "STR IRI ENCODE_FOR_URI LCASE UCASE ! xsd:integer xsd:int xsd:decimal xsd:double xsd:boolean xsd:date xsd:dateTime";
const BINARY = "CONCAT COALESCE STRLANG STRBEFORE STRAFTER CONTAINS STRSTARTS STRENDS";

const { expression } = fc.letrec<{ expression: string }>((tie) => {
  const [leaf, any] = [
    fc.constantFrom("?x", "?x", "?y", "?ROWNUM", "?FILE", '"a"', '""', "BOUND(?y)", '"a"@en', "01"),
    tie("expression"),
  ];
  const among = (names: string) => fc.constantFrom(...names.split(" "));
  return {
    expression: fc.oneof(
      { maxDepth: 2 },
      leaf,
      fc.tuple(among(UNARY), any).map(([name, a]) => `${name}(${a})`),
      fc.tuple(among(BINARY), any, any).map(([name, a, b]) => `${name}(${a}, ${b})`),
      fc.tuple(among("= != && ||"), any, any).map(([name, a, b]) => `((${a}) ${name} (${b}))`),
      fc.tuple(any, any, any).map((args) => `IF(${args.join(", ")})`),
      fc.tuple(any, among("xsd:int xsd:string xsd:date <urn:t>")).map(([a, type]) => `STRDT(${a}, ${type})`),
      fc.tuple(any, among('";" "\\\\." "." "a"')).map(([a, pattern]) => `REPLACE(${a}, ${pattern}, "-")`),
      any.map((a) => `IRI(CONCAT("https://example.org/", ${a}))`),
    ),
  };
});

async function expectSame(template: string, where: string, cells = CELLS) {
  const query = (extra: string) =>
    `CONSTRUCT { ${template} } WHERE { BIND(IRI(CONCAT("urn:", ?id, STR(?ROWNUM))) AS ?row) ${where} ${extra} }`;
  const outcome = async (text: string) => {
    const [notes, params] = [[], { mapping: saved(text), max_bad_rows: 1000, header_row: 1 }];
    return { statements: new Set(await statementsOf(table, "t.csv", csvOf(cells), params, notes)), notes };
  };
  const [direct, indirect] = [query(""), query("BIND(1 + 1 AS ?unused)")];
  const isDirect = (text: string) => Boolean(compileMapping(text, "urn:base").queries[0].direct);
  expect([isDirect(direct), isDirect(indirect)]).toEqual([true, false]);
  const expected = await outcome(indirect);
  expect(await outcome(direct)).toEqual(expected);
  return expected.statements.size;
}

test.each(UNARY.split(" "))("%s gives what it gives in Oxigraph, and loses the same rows", async (name) => {
  expect(await expectSame("?row <urn:p> ?v", `BIND(${name}(?x) AS ?v)`)).toBeGreaterThan(0);
});

test("nested expressions and filters give what they give in Oxigraph", async () => {
  const property = fc.asyncProperty(expression, fc.option(expression, { freq: 2 }), async (value, filter) => {
    const where = `${filter ? `FILTER(${filter})` : ""} BIND(${value} AS ?v)`;
    await expectSame("?row <urn:p> ?v . ?v <urn:q> 1.0 . ?row ?v ?y", where);
  });
  await fc.assert(property, { numRuns: 40, seed: 1 });
});

test("blank nodes get the numbers that they get through Oxigraph, whether or not a row is left to it", async () => {
  const template = "[] <urn:a> [ <urn:b> ?v ; <urn:c> _:n ] ; <urn:d> (?x ?y) . _:n <urn:e> ?row";
  for (const cells of [["1", "", "2"], CELLS, Array.from({ length: 300 }, (_, n) => `${n}`)])
    expect(await expectSame(template, "BIND(xsd:integer(?x) AS ?v)", cells)).toBeGreaterThan(0);
});

test.each([
  '?part apf:strSplit (?x ";") BIND(UCASE(?part) AS ?v)',
  'OPTIONAL { ?part apf:strSplit (?x "[; ]") } BIND(COALESCE(?part, "none") AS ?v) FILTER(?v != "a")',
  'BIND(STR(?part) AS ?early) ?part apf:strSplit (?x "-") OPTIONAL { ?v apf:strSplit (?y "-") }',
])("a split gives what it gives in Oxigraph: %s", async (where) => {
  expect(await expectSame("?row <urn:p> ?part, ?v ; <urn:q> ?x", where)).toBeGreaterThan(0);
});
