import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import table from "../../src/steps/table/step.js";
import { project } from "../support/project.js";
import { failure, saved, statementsOf } from "./structured.js";
import { row, workbook } from "./workbook.js";

/** Each row as "column=value …", and then what the step left out or warned of. */
async function read(
  content: string | Uint8Array,
  params = {},
  name = typeof content === "string" ? "a.csv" : "a.xlsx",
) {
  const [rows, notes] = [new Map<string, string[]>(), [] as string[]];
  for (const statement of await statementsOf(table, name, content, { base_iri: "urn:t", ...params }, notes)) {
    const [, subject, column, value] = /^(\S+) <(?:urn:t#|urn:)([^>]*)> (".*")/.exec(statement)!;
    rows.set(subject, [...(rows.get(subject) ?? []), `${decodeURIComponent(column)}=${JSON.parse(value)}`]);
  }
  return [...Array.from(rows.values(), (cells) => cells.sort().join(" ")), ...notes];
}

/** A sheet from lines of CSV. A line that starts with "*" is bold. */
const rowsOf = (text: string) =>
  text
    .split("\n")
    .map((line) =>
      line.startsWith("*")
        ? row(...line.slice(1).split(",")).replaceAll("<c ", '<c s="10" ')
        : row(...line.split(",")),
    )
    .join("");
const sheet = (text: string, ...merges: string[]) => workbook({ S: rowsOf(text) }, "", merges);
const mapping = (...names: string[]) =>
  saved(
    `CONSTRUCT { ?row ${names.map((name) => `<urn:${name}> ?${name}`).join(" ; ")} } WHERE { BIND(UUID() AS ?row) }`,
  );
const fixture = (name: string, params = {}) =>
  read(readFileSync(new URL(`fixtures/tables/${name}`, import.meta.url)), params, name);

describe("several tables", () => {
  const BOATS = "Boat,Length\nTern,8\nPuffin,11\n";
  const ROWS = ["Boat=Tern Length=8", "Boat=Puffin Length=11"];

  test.each([
    ["a wider one", "\nFuel,Unit,Price\nOil,l,2\nGas,kg,3", "Fuel=Oil Price=2 Unit=l", 5],
    ["one of the same shape", "\nFuel,Price\nOil,2", "Fuel=Oil Price=2", 5],
    ["one of words", "\n\nCrew,Role\nAda,cook", "Crew=Ada Role=cook", 6],
    ["one with a title", "\nPrices\nFuel,Unit,Price\nOil,l,2\nGas,kg,3", "Fuel=Oil Price=2 Unit=l", 6],
  ])("%s below the first has its own header, in CSV and in a workbook", async (_, more, first, line) => {
    expect(await read(BOATS + more)).toEqual(
      expect.arrayContaining([...ROWS, first, `warned line ${line}: several_tables`]),
    );
    expect((await read(sheet(BOATS + more))).slice(0, 3)).toEqual([...ROWS, first]);
  });

  test.each(["Gull,9\nSkua,7", "Gull,N/A\nSkua,7", "Gull,see note\nSkua,7", "Gull,\nSkua,7"])(
    "an empty row before %j does not end the table",
    async (more) => expect((await read(`${BOATS}\n${more}`)).slice(3)).toEqual(["Boat=Skua Length=7"]),
  );

  test("tables of words are told apart by a bold header, and otherwise the run warns", async () => {
    const text = "*Crew,Role\nAda,cook\n\n*Port,Land\nOslo,Norway";
    expect((await read(sheet(text)))[1]).toBe("Land=Norway Port=Oslo");
    expect((await read(text.replaceAll("*", ""))).slice(2)).toEqual([
      "Crew=Oslo Role=Norway",
      "warned line 4: several_tables",
    ]);
  });

  test("a repeated header is not data", async () => {
    expect(await read(`${BOATS}${BOATS}`)).toEqual([...ROWS, ...ROWS]);
  });

  test("side by side, their rows stay apart, unless they could be one table", async () => {
    const both = "Boat,Length,,Fuel,Price\nTern,8,,Oil,2\nPuffin,11,,Gas,3";
    const warned = 'warned sheet "S", row 1: several_tables';
    const fuels = ["Fuel=Oil Price=2", "Fuel=Gas Price=3"];
    expect(await read(sheet(`${both}\n,,,Coal,1`))).toEqual([...ROWS, ...fuels, "Fuel=Coal Price=1", warned]);
    expect((await read(sheet(both))).slice(1)).toEqual(["Boat=Puffin Fuel=Gas Length=11 Price=3", warned]);
    expect(await read(sheet(both), { range: "D1:E" })).toEqual(fuels);
    const lower = "a,b\n1,2\n1,2\n1,2\n1,2,,c,d\n1,2,,3,4\n,,,5,6";
    expect((await read(sheet(lower))).slice(4)).toEqual(["a=1 b=2", "c=3 d=4", "c=5 d=6", warned]);
  });

  test("a mapping gets those that have its columns, however far down, and the rest are reported", async () => {
    const text = `${BOATS}${"Gull,9\n".repeat(300)}\nFuel,Price\nOil,2\n\nCrew,Role\nAda,cook\n\nPrice,Fuel\n3,Gas`;
    expect(
      (await read(text, { mapping: mapping("Fuel", "Price") })).filter((line) => !line.startsWith("warned")),
    ).toEqual([
      "Fuel=Oil Price=2",
      "Fuel=Gas Price=3",
      "unread lines 1 to 303: not_mapped",
      "unread lines 308 to 309: not_mapped",
    ]);
  });

  test("what is above the header is reported, unless header_row says where that is", async () => {
    expect(await read(`Harbour\nAccount:,7\n\nBoat,Length,Note\nTern,8,\nPuffin,11,x`)).toContain(
      "unread lines 1 to 2: above_header",
    );
    expect(await read(`Harbour\n${BOATS}`, { header_row: 2 })).toEqual(ROWS);
  });
});

describe("merged cells", () => {
  test("fill their rows and their named columns, but a heading stays one value", async () => {
    const text = "Depot,Mon,Tue\nHill,shut,\n,1,2\nSouth,,\nQuay,3,4";
    expect(await read(sheet(text, "A2:A3", "B2:C2", "A4:C4", "A5:A1048576"))).toEqual([
      "Depot=Hill Mon=shut Tue=shut",
      "Depot=Hill Mon=1 Tue=2",
      "Depot=South",
      "Depot=Quay Mon=3 Tue=4",
    ]);
  });

  test("that only widen a column change nothing", async () => {
    expect(await read(sheet("Name,,City\nAda,,Rome", "A1:B1", "A2:B2"))).toEqual(["City=Rome Name=Ada"]);
    expect((await read(sheet("Name,,City\nAda,King,Rome\nBo,Lee,Oslo", "A1:B1")))[0]).toBe(
      "City=Rome Name=Ada _col.2=King",
    );
  });
});

describe("a header of two rows", () => {
  const TEXT = "Region,Sales,,Note\n,Q1,Q2,\nNorth,1,2,x";
  const ROW = "Note=x Region=North Sales Q1=1 Sales Q2=2";

  test("is known by its merged cells, and a mapping may use its whole names", async () => {
    expect(await read(sheet(TEXT, "A1:A2", "B1:C1", "D1:D2"))).toEqual([ROW]);
    expect(await read(sheet(TEXT, "B1:C1"), { mapping: mapping("Region", "Sales_Q2") })).toEqual([
      "Region=North Sales_Q2=2",
    ]);
    expect((await read(sheet(TEXT, "B1:C1"), { mapping: mapping("Q2") }))[0]).toBe("Q2=2");
  });

  test("is otherwise warned of, and read with a list in header_row", async () => {
    expect(await read(TEXT)).toContain("warned line 2: units_row");
    expect(await read(TEXT, { header_row: [1, 2] })).toEqual([ROW]);
  });

  test.each(["pandas.xlsx", "pandas.ods"])("is read from %s", async (name) => {
    expect((await fixture(name)).slice(1)).toEqual([
      "Costs Q1=7 Costs Q2=8 Sales Q1=5 Sales Q2=6 city=Bergen region=North",
      "Costs Q1=11 Costs Q2=12 Sales Q1=9 Sales Q2=10 city=Rome region=South",
    ]);
  });
});

test("a single column keeps every row, whatever its last cell holds", async () => {
  expect(await read("note\nfirst\nsecond; third")).toEqual(["note=first", "note=second; third"]);
  expect(await read(sheet("name\nAda\nBo,left"))).toEqual(["name=Ada", "_col.2=left name=Bo"]);
});

test("a single column is not split, and may have comments above it", async () => {
  expect(await read("# Source: HR\nname\nA&amp;\nBo\nCy")).toEqual([
    "name=A&amp;",
    "name=Bo",
    "name=Cy",
    "unread line 1: above_header",
  ]);
});

test.each(["Ada,36\nBo,41", "Ada,Rome"])(
  "the run warns if it takes the data of %j for a header",
  async (text) => {
    expect(await read(text)).toContain("warned line 1: doubtful_header");
  },
);

test("rows of units and totals are warned of, and dropped only by drop_rows", async () => {
  const text = "Firm,Mass\n,kg\nTotal Energies,5\nAcme,2\nNorth total,7\nBolt,1\nGrand Total:,8\n";
  const notes = ["line 2: units_row", "line 5: totals_row", "line 7: totals_row"];
  expect((await read(text)).slice(6)).toEqual(notes.map((note) => `warned ${note}`));
  expect(await read(text, { drop_rows: ["totals", "units"] })).toEqual([
    ...["Firm=Total Energies Mass=5", "Firm=Acme Mass=2", "Firm=Bolt Mass=1"],
    ...notes.map((note) => `unread ${note}`),
  ]);
  expect(await read("a,b\nx,1\ny,2\n,3")).toContain("warned line 4: totals_row");
});

test("a row of means is a total, and the grade Average is not", async () => {
  expect((await read("a,b\nx,1\ny,2\nz,2\nTotal,5\nAverage,1.67")).slice(-2)).toEqual([
    "warned line 5: totals_row",
    "warned line 6: totals_row",
  ]);
  expect((await read("grade,n\nBest,1\nGood,4\nAverage,9")).at(-1)).toBe("grade=Average n=9");
});

test("nulls and spreadsheets' errors are no values", async () => {
  const text = "a,b\n1,\\N\n2,#DIV/0!\n3,-999";
  expect(await read(text, { nulls: ["\\N", -999] })).toEqual([
    "a=1",
    "a=2",
    "a=3",
    "unread line 3: error_value",
  ]);
  expect(await read(text, { nulls: ["#DIV/0!"] })).toEqual([
    "a=1 b=\\N",
    "a=2",
    "a=3 b=-999",
    "warned line 2: null_marker",
  ]);
});

test("max_bad_rows skips each kind of bad row, and names its line", async () => {
  const cast = saved(`CONSTRUCT { ?row <urn:a> ?a } WHERE { BIND(IRI(CONCAT("urn:", ?a)) AS ?row) }
    CONSTRUCT { ?row <urn:n> ?n } WHERE { BIND(IRI(CONCAT("urn:", ?a)) AS ?row) BIND(xsd:integer(?b) AS ?n) }`);
  const text = 'a,b\nu,1\nv,2,3\n"w,4\nx,5x\n"y",6\n';
  expect(await read(text, { mapping: cast, max_bad_rows: 3 })).toEqual([
    ...["a=u n=1", "a=y n=6"],
    ...["unread line 3: ambiguous_table", "unread line 4: syntax_error", "unread line 5: invalid_value"],
  ]);
  await expect(read(text, { mapping: cast, max_bad_rows: 2 })).rejects.toMatchObject(
    failure("invalid_value", /^line 5: .*max_bad_rows, 2/),
  );
});

test("a Markdown fence is not data, and the talk around it is reported", async () => {
  expect(await read("```csv\na,b\n1,2\n```\n")).toEqual(["a=1 b=2"]);
  expect(await read("Sure, here it is:\n```\na\n1\n```\nAnything else?")).toEqual([
    "a=1",
    "unread line 1: outside_table",
    "unread line 6: outside_table",
  ]);
  expect(await read('a,b\n1,"x\n```\ny\n```\n"')).toEqual(["a=1 b=x\n```\ny\n```"]);
});

test("sheet_prefix keeps properties' names when a workbook gains a sheet", async () => {
  const [one, two] = [{ S: rowsOf("a\n1") }, { S: rowsOf("a\n1"), Help: rowsOf("Help\nAsk") }].map((sheets) =>
    workbook(sheets),
  );
  expect([await read(one), await read(two)]).toEqual([["a=1"], ["S/a=1", "Help/Help=Ask"]]);
  expect(await read(two, { sheet_prefix: "never" })).toEqual(["a=1", "Help=Ask"]);
  expect(await read(one, { sheet_prefix: "always" })).toEqual(["S/a=1"]);
});

describe("other formats", () => {
  test.each(["staff.xls", "staff.ods"])("%s gives what XLSX would", async (name) => {
    expect(await fixture(name)).toEqual([
      "at=2024-01-31T10:30:00 day=2024-01-31 id=007 long=30:00:00 name=Zoë  Müller note=a\nb ok=true share=0.125 time=13:30:00",
      "id=8 name=Zoë  Müller",
      'unread sheet "Old": hidden_sheet',
      'unread sheet "Staff", row 3: error_value',
    ]);
  });

  test("Parquet's values keep every digit", async () => {
    expect(await fixture("types.parquet")).toEqual([
      'at=2024-01-31T10:00:00.123456789 bytes=/wA= day=2024-01-31 f32=0.1 f64=1e-7 home={"city":"Rome","since":"2020-01-01","rent":"1.10"} id=9007199254740993 kind=x map={"k":1} name=Zoë ok=true price=12345678901234567890.10 tags=["a","b"] time=13:30:00 u=18446744073709551615 utc=2024-01-31T10:00:00Z uuid=00000000-0000-0000-0000-000000000005',
      "at=1969-12-31T23:59:59.999999999 bytes=abc day=1600-02-01 f64=0.30000000000000004 kind=x name=a ok=false price=-0.05 tags=[] time=00:00:01.0005 u=1",
    ]);
    expect(await fixture("types.parquet", { mapping: mapping("name", "ROWNUM") })).toEqual([
      "ROWNUM=1 name=Zoë",
      "ROWNUM=2 name=a",
    ]);
  });

  test.each(["staff.xls", "staff.ods", "types.parquet"])("half of %s is unread", async (name) => {
    const bytes = readFileSync(new URL(`fixtures/tables/${name}`, import.meta.url));
    expect(await read(bytes.subarray(0, bytes.length >> 1), {}, name)).toEqual(["unread file: corrupt"]);
  });
});

test("a file that include names is read or listed, and a warning leaves nothing unread", async () => {
  const steps = [
    { id: "t", type: "table", include: ["t/"], params: { base_iri: "urn:t" } },
    { id: "j", type: "json", include: ["j/"], params: { context: saved({ v: "urn:t#v" }) } },
  ];
  const { ingest, select, mill } = await project(
    {
      "in/t/people.dat": "v|w\n1|x\n",
      "in/t/t.csv.gz": gzipSync("v,w\n2,x\n"),
      "in/t/total.csv": "w,v\nx,3\nTotal,3\n",
      "in/t/notes.txt": "Dear Bo,\nyes, we will.\nAda",
      "in/t/broken.csv.gz": gzipSync(`v,w\n${"8,x\n".repeat(9)}9,x,y\n`),
      "in/j/a.jsonl.gz": gzipSync('{"v":"4"}\n{"v":"5"}\n'),
      "in/j/events.log": '{"v":"6"}\n',
      "in/j/notes.txt": "Dear Bo",
    },
    { pipelines: { p: { steps } } },
  );
  const { status, warnings, counts } = await ingest();
  expect([status, counts.unread]).toEqual(["succeeded", 3]);
  expect(await select("SELECT DISTINCT ?v { ?row <urn:t#v> ?v }")).toEqual([..."123456"]);
  expect(Array.from(mill.unread(), ({ key, code }) => `${key} ${code}`)).toEqual([
    "j/notes.txt syntax_error",
    "t/broken.csv.gz ambiguous_table",
    "t/notes.txt not_a_table",
  ]);
  expect(warnings).toContainEqual(expect.objectContaining({ key: "t/total.csv", code: "totals_row" }));
  expect(await select("SELECT ?name { ?file qm:unread ?why ; doc:name ?name }")).not.toContain("total.csv");
});

describe("a second header", () => {
  const BOATS = "Boat,Length,Crew\nTern,8,2\nPuffin,11,3\n";

  test.each([
    ["years", "\nPort,2021,2022\nOslo,4,5", "2021=4 2022=5 Port=Oslo"],
    ["dates", "\nPort,2024-01-01,2024-02-01\nOslo,4,5", "2024-01-01=4 2024-02-01=5 Port=Oslo"],
    ["small letters", "\nport,berths\nOslo,4", "berths=4 port=Oslo"],
  ])("of %s starts a table", async (_, more, first) => expect((await read(BOATS + more))[2]).toBe(first));

  test("in bold needs no empty row", async () => {
    expect((await read(sheet(`*${BOATS}*Port,Berths,Cranes\nOslo,4,5`)))[2]).toBe(
      "Berths=4 Cranes=5 Port=Oslo",
    );
    expect((await read(sheet("*a,b\nx,1\n*c,d,e\ny,2,3\nz,4,5"))).slice(0, 2)).toEqual([
      "a=x b=1",
      "c=y d=2 e=3",
    ]);
  });

  test.each([
    ["Ports\nPort,Berths,Cranes\nOslo,4,5", "line 5: several_tables"],
    ["\nPort,Berths,Cranes\n\nOslo,4,5", "line 5: several_tables"],
    ["\nPorts\nOslo\nBari", "line 5: note_row"],
    ["\n(2 rows affected)", "line 5: note_row"],
  ])("that may be data, as in %j, gets a warning", async (more, warning) => {
    expect((await read(BOATS + more)).at(-1)).toBe(`warned ${warning}`);
  });

  test("beside the first table's figures starts a table", async () => {
    const text = "a,b\nx,1\ny,2,,c,d\nz,3,,p,4\nw,5,,q,6";
    expect((await read(sheet(text))).slice(4, 6)).toEqual(["c=p d=4", "c=q d=6"]);
  });
});

test.each(["Report,Stock\nAuthor,Ada\nDate,2024-01-02", "Author:,Ada\nTeam:,Ops"])(
  "the heading %j is no table",
  async (heading) => {
    const rows = await read(`${heading}\n\nItem,Qty,Price\n${"Bolt,4,1\n".repeat(4)}`);
    expect([rows[0], rows.at(-1)]).toEqual([
      "Item=Bolt Price=1 Qty=4",
      expect.stringContaining("above_header"),
    ]);
  },
);

test("the lower row of a header may have figures, or stand over words", async () => {
  expect(await read(sheet("Town,Age\n,0-17,18+\nOslo,1,2", "B1:C1"))).toEqual([
    "Age 0-17=1 Age 18+=2 Town=Oslo",
  ]);
  expect(await read(sheet("Name,,Home\nFirst,Last,Town,Land\nAda,Lie,Oslo,NO", "A1:B1", "C1:D1"))).toEqual([
    "Home Land=NO Home Town=Oslo Name First=Ada Name Last=Lie",
  ]);
});

test("one column may have a stray semicolon, and a table a closing fence alone", async () => {
  expect(await read("url\n/a;b\n/c\n")).toEqual(["url=/a;b", "url=/c"]);
  expect(await read("a,b\n1,2\n```\n")).toEqual(["a=1 b=2"]);
});

test.each([
  'item,sum\na,"$1,000.50"\nb,$2.00\nTotal due,"$1,002.50"',
  "item;sum\na;1,5\nb;2,5\n;4,0",
  "id,item,sum\n1,a,5\n2,b,6\n7,Total,11",
  "item,sum\na,5\nb,6\nAll items,11",
])("the last row of %j is a total", async (text) => {
  expect((await read(text)).at(-1)).toBe("warned line 4: totals_row");
});

test.each([
  ["formulas.xlsx", "a=4"],
  ["formulas.xls", "a=1"],
  ["formulas.ods", "k=f"],
])("a formula in %s that was never calculated gives no value, and is reported", async (name, row) => {
  expect(await fixture(name)).toEqual(
    expect.arrayContaining([row, expect.stringMatching(/^unread .*uncalculated$/)]),
  );
});
