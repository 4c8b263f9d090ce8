import { expect, test } from "vitest";
import { harmless, harmlessLines } from "../../src/cli/harmless.js";
import { csv, inWrittenOrder, readable } from "../../src/cli/results.js";
import { duration, summary } from "../../src/cli/summary.js";
import { table } from "../../src/cli/table.js";

const XSD = "http://www.w3.org/2001/XMLSchema#";
const literal = (value, more = {}) => ({ type: "literal", value, ...more });

test("control characters and bidirectional controls are spelled out, and other text is left alone", () => {
  expect(harmless("a\x1b[2J\x9b\u202egpj.exe\n\0")).toBe("a\\u001b[2J\\u009b\\u202egpj.exe\\n\\u0000");
  expect(harmless("é 日本 עברית 👩‍🔬")).toBe("é 日本 עברית 👩‍🔬");
  expect(harmlessLines("a\tb\r\nc\rd\x07")).toBe("a\tb\r\nc\\rd\\u0007");
});

test("JSON that was made harmless means the same", () => {
  const value = { key: "\x7f\x9b\u202e\u2028\n\\" };
  expect(JSON.parse(harmless(JSON.stringify(value)))).toEqual(value);
});

test("a table's columns line up with wide characters in them", () => {
  const rows = [
    ["日本語", 1],
    ["a\nb", 22],
  ];
  expect([...table(["name", "n"], rows, Infinity)].join("")).toBe(
    "name    n\n------  --\n日本語  1\na\\nb    22\n",
  );
});

test("a table too wide for the terminal is wrapped, and loses nothing", () => {
  const hash = "0123456789abcdef".repeat(4);
  const lines = [...table(["id", "text"], [[hash, "seven words of text to be wrapped"]], 42)];
  expect(Math.max(...lines.map((line) => line.trimEnd().length))).toBeLessThanOrEqual(42);
  const column = (from, to?) => lines.slice(2).map((line) => line.slice(from, to).trim());
  expect(column(0, 20).join("")).toBe(hash);
  expect(column(22).join(" ").trim()).toBe("seven words of text to be wrapped");
});

test("terms are shown with prefixes, and plain literals bare", () => {
  const terms = [
    { type: "uri", value: "https://schema.org/Person" },
    { type: "uri", value: "https://schema.org/a/b" },
    literal("4", { datatype: `${XSD}integer` }),
    literal("chat", { "xml:lang": "fr" }),
    literal("x", { datatype: "urn:t" }),
  ];
  expect(terms.map(readable)).toEqual([
    "schema:Person",
    "<https://schema.org/a/b>",
    "4",
    '"chat"@fr',
    '"x"^^<urn:t>',
  ]);
});

test("CSV keeps text from running as a formula, and leaves numbers alone", () => {
  const bindings = ["=1+1", "@a", "-5", 'a,"b"\nc'].map((value) => ({ v: literal(value) }));
  expect(csv({ head: { vars: ["v", "constructor"] }, results: { bindings } })).toBe(
    `v,constructor\r\n'=1+1,\r\n'@a,\r\n-5,\r\n"a,""b""\nc",\r\n`,
  );
});

test("the columns of SELECT * follow the query, and named ones stay as they are", () => {
  const columns = (sparql) => inWrittenOrder({ head: { vars: ["o", "p", "s"] } }, sparql).head.vars.join("");
  expect(columns("PREFIX a: <urn:a#> # ?o first\nselect distinct * { ?s ?p ?o }")).toBe("spo");
  expect(columns("SELECT (STR(?s) AS ?o) ?p ?s { { SELECT * { ?s ?p [] } } }")).toBe("ops");
});

test("durations round into the next unit", () => {
  expect([12, 999.7, 59_990, 3_725_000].map(duration)).toEqual(["12 ms", "1.0 s", "1 min 0 s", "1 h 2 min"]);
});

test("a summary that leaves failures out still says what stopped the run", () => {
  const problem = (key, message) => ({ key, step: key && "text", code: "c", message });
  const counts = {
    ingested: 1200,
    duplicates: 0,
    unchanged: 0,
    failed: 2,
    deleted: 3,
    quads_added: 1,
    quads_removed: 0,
  };
  const errors = [problem("a", "corrupt"), problem("b", "encrypted"), problem(null, "the disk is full")];
  expect(
    summary(
      { run_id: "r1", source: "in", status: "failed", ms: 5, counts, steps: {}, errors, warnings: [] },
      2,
    ),
  ).toEqual([
    "in: failed in 5 ms: 1,200 new, 0 duplicate, 0 unchanged, 2 failed, 3 deleted; 1 triple added",
    "  error: the disk is full [c]",
    "  error: a (step text): corrupt [c]",
    '  and 1 more: see "quadmill runs r1"',
  ]);
});
