import fc from "fast-check";
import Papa from "papaparse";
import { describe, expect, test } from "vitest";
import table from "../../src/steps/table/step.js";
import { project } from "../support/project.js";
import { failure, saved, triplesOf } from "./structured.js";
import { row, workbook } from "./workbook.js";

const read = (content: string | Uint8Array, params = {}, name = "a.csv") =>
  triplesOf(table, name, content, params);
const mapped = (content: string | Uint8Array, query: string, params = {}, name = "a.csv") =>
  read(content, { mapping: saved(`PREFIX : <urn:>\n${query}`), ...params }, name);
const fails = (run: Promise<unknown>, code: string, message: RegExp) =>
  expect(run).rejects.toMatchObject(failure(code, message));

const CLEAN = 'id,full name,note\n007,Zoë Müller,"a, b"\n8,José,\n';
const TRIPLES = [
  '_:0 <#full%20name> "Zoë Müller"',
  '_:0 <#id> "007"',
  '_:0 <#note> "a, b"',
  '_:1 <#full%20name> "José"',
  '_:1 <#id> "8"',
];

describe("the default mapping", () => {
  test("reads a cell of a million characters of figures while it looks for the header", async () => {
    const row = `w,x,y,z,${"1 ".repeat(500_000)}m\n`;
    await fails(read(`a,b\n${row}${row}`), "ambiguous_table", /header_row/);
  });

  test.each(
    Object.entries({
      "a clean file": CLEAN,
      "a BOM and CRLF": `\ufeff${CLEAN.replaceAll("\n", "\r\n")}`,
      "UTF-16": Buffer.from(`\ufeff${CLEAN}`, "utf16le"),
      "windows-1252": Buffer.from(CLEAN, "latin1"),
      semicolons: "id;full name;note\n007;Zoë Müller;a, b\n8;José;",
      "a sep= line": "sep=|\nid|full name|note\n007|Zoë Müller|a, b\n8|José",
      "empty rows": `\n,,\n${CLEAN.replaceAll("\n", "\n\n, ,\n")}`,
      "a title": `Staff\n${CLEAN}`,
      "padded titles": `Staff,,\n"As of May, 2024",,\n,,\n${CLEAN}`,
      "a heading of two cells": `Exported by,HR\n\n${CLEAN}`,
      "empty columns and spaces": 'id , full name,note,,\n 007,Zoë Müller ,"a, b",,\n8,José,,,\n',
    }),
  )("reads %s the same", async (_, content) => expect(await read(content)).toEqual(TRIPLES));

  test.each([
    ["an unquoted comma", 'a,b\n"1\n1",2\n3,4,5\n6,7\n', "ambiguous_table", /^line 4: .*column C/],
    ["an open quote", 'a,b\n1,2\n"3,4\n5,6\n', "syntax_error", /^line 3: a quote/],
    ["a repeated name", "a,b,a\n1,2,3\n", "ambiguous_table", /columns A and C/],
    [
      "two possible headers",
      "Staff,HR\nid,name,city\n1,Ada,Rome\n",
      "ambiguous_table",
      /header_row to 1 or 2/,
    ],
    ["one column with a stray comma", "name\nAda\nLee, Bo\nCy\nDi\n", "ambiguous_table", /header_row/],
    ["one column with a title", "Staff\n\nname\nAda\n", "ambiguous_table", /header_row to 1 or 3/],
  ])("names the cause for %s", (_, content, code, message) => fails(read(content), code, message));

  test("takes header_row, delimiter and quotes", async () => {
    expect(await read("Staff,HR\na,b,c\n1", { header_row: 2 })).toEqual(['_:0 <#a> "1"']);
    expect(await read("a\nLee, Bo", { delimiter: "\t" })).toEqual(['_:0 <#a> "Lee, Bo"']);
    expect(await read('"Al" Y\t2', { header_row: "none", quotes: false }, "a.tsv")).toEqual([
      '_:0 <#_col.1> "\\"Al\\" Y"',
      '_:0 <#_col.2> "2"',
    ]);
  });

  test("reads plain text when it is given a delimiter, and never prose", async () => {
    expect(await read("a\tb\n\t1", { delimiter: "\t" }, "a.txt")).toEqual(['_:0 <#b> "1"']);
    expect(await read("Dear Bo,\nyes, we will.", {}, "a.txt")).toEqual([]);
  });

  test("names an unnamed column by its position, and gives nothing for no rows", async () => {
    expect(await read(",a-b\n0,x\n")).toEqual(['_:0 <#_col.1> "0"', '_:0 <#a%2Db> "x"']);
    expect([await read(""), await read("a,b\n")]).toEqual([[], []]);
  });

  test("describes the table and its rows in standard mode", async () => {
    const triples = await read("a\n1\n", { mode: "standard", base_iri: "urn:t" });
    expect(triples.map((triple) => triple.replace(/<http:\/\/www.w3.org\/ns\/csvw#(\w+)>/g, "$1"))).toEqual([
      "_:0 table _:1",
      "_:0 rdf:type TableGroup",
      expect.stringMatching(/^_:1 <http:\/\/purl.org\/dc\/terms\/source> <urn:sha256:/),
      "_:1 row _:2",
      "_:1 url <urn:t>",
      "_:1 rdf:type Table",
      "_:2 describes _:3",
      '_:2 rownum "1"^^xsd:integer',
      "_:2 url <urn:t#row=2>",
      "_:2 rdf:type Row",
      '_:3 <urn:t#a> "1"',
    ]);
  });

  test("loses no cell and no line number in a file of many windows", async () => {
    const rows = Array.from(
      { length: 9000 },
      (_, n) => `${n},"${"x".repeat(n === 50 ? 600_000 : n % 90)}\n""y"\n`,
    );
    expect(await read(`a,b\n${rows.join("")}`)).toHaveLength(18_000);
    await fails(read(`a,b\n${rows.join("")}1,2,3`), "ambiguous_table", /^line 18002: /);
  });
});

describe("a CONSTRUCT mapping", () => {
  const PEOPLE = `CONSTRUCT { ?who :id ?id ; :number ?number ; :name ?full_name ; :note ?note ; :row ?ROWNUM }
    FROM <file:people.csv> WHERE { BIND(IRI(CONCAT("urn:", ?id)) AS ?who) BIND(xsd:int(?id) AS ?number) FILTER(?id != "8") } OFFSET 1`;

  test.each([CLEAN, `Staff;HR;2024\nNote;ID;Full-Name\n\na, b;007;Zoë Müller\n;8;José`])(
    "has columns as variables, and casts only when asked (%#)",
    async (content) => {
      expect(await mapped(content, PEOPLE)).toEqual([
        '<urn:007> <urn:id> "007"',
        '<urn:007> <urn:name> "Zoë Müller"',
        '<urn:007> <urn:note> "a, b"',
        '<urn:007> <urn:number> "7"^^xsd:integer',
        '<urn:007> <urn:row> "1"^^xsd:integer',
      ]);
    },
  );

  test("keeps any cell as text", async () => {
    const mapping = saved("CONSTRUCT { <urn:s> <urn:p> ?v } WHERE {}");
    const unit = fc.constantFrom(
      ..."\"\\\n\t\0'{}()<>#?$&,;é😀",
      "\\u0022",
      "$&",
      "UNDEF",
      "SERVICE <urn:quadmill:mapping:rows>",
    );
    const cells = fc.sample(fc.string({ unit }), { seed: 1, numRuns: 700 }).map((text, n) => `${n}${text}.`);
    const triples = await read(Papa.unparse([["v", "w"], ...cells.map((cell) => [cell, "x"])]), { mapping });
    expect(triples.map((triple) => JSON.parse(triple.slice(16))).sort()).toEqual(cells.sort());
  });

  test("has Tarql's functions, several queries, and nested groups that see the row", async () => {
    const query = `CONSTRUCT { ?s :tag ?tag ; :ok ?yes } WHERE {
        BIND(tarql:expandPrefixedName(?id) AS ?s) BIND(xsd:boolean(?ok) AS ?yes) OPTIONAL { ?tag apf:strSplit (?tags "[|]") } }
      PREFIX more: <urn:more:> # CONSTRUCT
      CONSTRUCT { more:s :p ?v } WHERE { { BIND(UCASE(?tags) AS ?v) } UNION { BIND(tarql:expandPrefix("more") AS ?v) } }`;
    expect(await mapped("id,tags,ok\n:a,x|y,TRUE\n:b,,false", query)).toEqual([
      '<urn:a> <urn:ok> "true"^^xsd:boolean',
      '<urn:a> <urn:tag> "x"',
      '<urn:a> <urn:tag> "y"',
      '<urn:b> <urn:ok> "false"^^xsd:boolean',
      '<urn:more:s> <urn:p> "X|Y"',
      '<urn:more:s> <urn:p> "urn:more:"',
    ]);
  });

  test("gives each row its own blank nodes and UUID, the same on every run", async () => {
    const run = () =>
      mapped(
        "x\n".repeat(601),
        'CONSTRUCT { ?u :p [ :q ?n ] } WHERE { BIND(UUID() AS ?u) BIND(BNODE("n") AS ?n) }',
      );
    const triples = await run();
    expect(triples[0]).toMatch(/^<urn:uuid:\w{8}(-\w{4}){3}-\w{12}> /);
    expect(new Set(triples.flatMap((triple) => triple.split(" "))).size).toBe(3 * 600 + 2);
    expect(await run()).toEqual(triples);
  });

  test("names columns by letters when there is no header", async () => {
    expect(await mapped("x,y", "CONSTRUCT { :s :p ?b } WHERE {}", { header_row: "none" })).toEqual([
      '<urn:s> <urn:p> "y"',
    ]);
  });

  test("stops at a value that a cast or an IRI would lose, but not at a gap or a row that it filters out", async () => {
    const query = (expression: string, filter = "") =>
      `CONSTRUCT { :s :p ?o } WHERE { BIND(${expression} AS ?o) ${filter} }`;
    const content = "k;v\na;1.5\nb;N/A\nc;\nd e;2,5";
    const first = ['<urn:s> <urn:p> "1.5"^^xsd:decimal'];
    await fails(
      mapped(content, query("xsd:decimal(?v)")),
      "invalid_value",
      /^line 5: the value of \?v is not spelled as an xsd:decimal/,
    );
    await fails(
      mapped(content, query('IRI(CONCAT("urn:", ?k))')),
      "invalid_value",
      /^line 5: .*\?k .*ENCODE_FOR_URI/,
    );
    expect(await mapped(content, query("COALESCE(xsd:decimal(?v))"))).toEqual(first);
    expect(await mapped(content, query("xsd:decimal(?v)", "FILTER(?ROWNUM < 4)"))).toEqual(first);
  });

  test("casts the spellings of spreadsheets that have one meaning, and no others", async () => {
    const query =
      "CONSTRUCT { :s :p ?n, ?t } WHERE { BIND(xsd:decimal(?a) AS ?n) BIND(xsd:dateTime(?b) AS ?t) }";
    expect(await mapped("a,b\n1.1E-01,2024-01-02 03:04:05", query)).toEqual([
      '<urn:s> <urn:p> "0.11"^^xsd:decimal',
      '<urn:s> <urn:p> "2024-01-02T03:04:05"^^xsd:dateTime',
    ]);
    await fails(mapped("a,b\n１２,", query), "invalid_value", /\?a/);
    await fails(mapped("a,b\n1,01/02/2024 03:04", query), "invalid_value", /\?b/);
  });

  test("says which column is missing, unless the mapping allows for that", async () => {
    await fails(mapped(CLEAN, "CONSTRUCT { :s :p ?id, ?city } WHERE {}"), "missing_column", /\?city\./);
    expect(
      await mapped("id\n1", "CONSTRUCT { :s :p ?v } WHERE { BIND(COALESCE(?city, ?id) AS ?v) }"),
    ).toEqual(['<urn:s> <urn:p> "1"']);
  });

  test.each([
    ["SELECT * {}", /CONSTRUCT/],
    ["CONSTRUCT { :s :p ?o }\nWHERE { BIND( }", /line 3/],
    ["CONSTRUCT { :s :p ?o } WHERE { BIND(NOW() AS ?o) }", /NOW\(\)/],
    ["CONSTRUCT { :s :p ?o } WHERE { BIND(:unknown(?a) AS ?o) }", /urn:unknown/],
    ["CONSTRUCT { :s :p ?o } WHERE { BIND(UCASE(?o) AS ?o) }", /cannot change \?o/],
    ["CONSTRUCT { :s :p ?o } WHERE { SERVICE :elsewhere {} }", /SERVICE/],
    ["CONSTRUCT { :s :p ?o } WHERE { ?s ?p ?o }", /nothing to match/],
    ["CONSTRUCT { :s :p ?o } WHERE {} LIMIT 1", /LIMIT/],
  ])("is refused before any file: %s", (query, message) =>
    expect(table.check(table.params.parse({ mapping: saved(`PREFIX : <urn:>\n${query}`) }))).rejects.toThrow(
      message,
    ),
  );
});

describe("a workbook", () => {
  test("gives what its CSV export gives", async () => {
    const staff =
      row("Staff") +
      row() +
      row("id", "full name", "note") +
      row('<c s="1"><v>7</v></c>', '<c t="s"><v>0</v></c>', "a, b") +
      row("<c><f>4*2</f><v>8</v></c>", "José");
    expect(
      await read(workbook({ Staff: staff, Empty: "", Hidden: row("a") + row("b") }), {}, "a.xlsx"),
    ).toEqual(TRIPLES);
  });

  test.each([
    ['s="2"', "45292", "2024-01-01"],
    ['s="3"', "45292.4375", "2024-01-01T10:30:00"],
    ['s="4"', "0.75", "18:00:00"],
    ['s="5"', "0.125", "0.125"],
    ['s="6"', "1.5", "1.50"],
    ['s="6"', "1.505", "1.505"],
    ["", "0.30000000000000004", "0.3"],
    ["", "1E-7", "0.0000001"],
    ['s="7"', "0.5625", "13:30:00"],
    ['s="8"', "0.5625", "13:30:00"],
    ['s="9"', "0.5625", "13:30:00"],
    ['s="9"', "45292", "2024-01-01"],
    ['t="str"', "a_x000D_\nb_x005F_x000D_", "a\\nb_x000D_"],
    ['t="b"', "1", "true"],
    ['s="2"', "0", "1904-01-01", '<workbookPr date1904="1"/>'],
  ])("reads the cell %s %s as %s", async (attributes, value, text, ...[properties]) => {
    const book = workbook(
      { S: row("a", "b") + row(`<c r="B2" ${attributes}><v>${value}</v></c>`) },
      typeof properties === "string" ? properties : "",
    );
    expect(await read(book, {}, "a.xlsx")).toEqual([`_:0 <#b> "${text}"`]);
  });

  test("keeps its sheets apart, and maps those that have the columns", async () => {
    const book = workbook({ One: row("x") + row("1"), Two: row("y") + row("2") });
    expect(await read(book, {}, "a.xlsx")).toEqual(['_:0 <#One/x> "1"', '_:1 <#Two/y> "2"']);
    expect(await read(book, { sheet: "Two" }, "a.xlsx")).toEqual(['_:0 <#y> "2"']);
    expect(await mapped(book, "CONSTRUCT { :s :p ?y, ?SHEET } WHERE {}", {}, "a.xlsx")).toEqual([
      '<urn:s> <urn:p> "2"',
      '<urn:s> <urn:p> "Two"',
    ]);
    await fails(read(book, { sheet: "Three" }, "a.xlsx"), "missing_sheet", /Three/);
  });

  test("fails with a cause", async () => {
    await fails(
      read(workbook({ S: row("a") + row("<c><f>1+1</f><v/></c>") }), {}, "a.xlsx"),
      "uncalculated",
      /^sheet "S", row 2: /,
    );
    await fails(read(workbook({ S: "<row>" }), {}, "a.xlsx"), "corrupt", /damaged/);
    await fails(read(workbook({ S: "" }).subarray(0, 300), {}, "a.xlsx"), "corrupt", /damaged/);
    await fails(
      read(workbook({ S: "" }), { max_unpacked_size: 100 }, "a.xlsx"),
      "over_limit",
      /max_unpacked_size/,
    );
  });
});

test("globs give each table its own mapping, and a table past a limit is still recorded and archived", async () => {
  const step = (id: string, params = {}) => ({
    id,
    type: "table",
    include: [`${id}/*.csv`],
    exclude: ["*.old.csv"],
    params: { mapping: saved(`CONSTRUCT { <urn:s> <urn:${id}> ?v } WHERE {}`), ...params },
  });
  const files = {
    "in/a/1.csv": "v\n1",
    "in/b/2.csv": "v\n2",
    "in/b/copy.csv": "v\n1",
    "in/a/3.old.csv": "v\n3",
    "in/4.csv": "v\n4",
    "in/a/long.csv": "v\n5\n6",
    "in/b/large.csv": "v\n123456",
  };
  const { ingest, select } = await project(files, {
    sources: [{ output_path: "archive" }],
    pipelines: { p: { steps: [step("a", { max_quads: 1 }), step("b", { max_size: 5 })] } },
  });
  const { errors } = await ingest();
  expect(errors.map(({ key, code }) => `${key} ${code}`).sort()).toEqual([
    "a/long.csv over_limit",
    "b/large.csv over_limit",
  ]);
  expect(await select("SELECT ?p ?o { <urn:s> ?p ?o }")).toEqual(["urn:a 1", "urn:b 1", "urn:b 2"]);
  expect(
    await select('SELECT ?name { ?f doc:name ?name ; doc:path ?path FILTER(REGEX(?path, "archive/./l")) }'),
  ).toEqual(["large.csv", "long.csv"]);
});
