import fc from "fast-check";
import { DataFactory } from "n3";
import { parse, Store } from "oxigraph";
import { describe, expect, test } from "vitest";
import { parseNquads, parseStatements, toStatement } from "../../src/rdf/canonical.js";
import { iriProblem } from "../../src/rdf/iri-check.js";
import { isLanguageTag, typedTerm } from "../../src/rdf/literal.js";
import { nquad, stringTerm } from "../../src/rdf/statement.js";
import { rdf, xsd } from "../../src/rdf/vocabulary.js";

const { quad, namedNode, literal, blankNode, variable } = DataFactory;
const [s, p] = [namedNode("urn:x:s"), namedNode("urn:x:p")];
const skolem = (label) => `urn:x:blank:${label}`;
const seed = 20260101;

const pick = (...values) => fc.constantFrom(...values);
const joined = (...parts) => fc.tuple(...parts).map((found) => found.join(""));
const often = (usual, rare) => fc.oneof({ arbitrary: usual, weight: 9 }, { arbitrary: rare, weight: 1 });
const maybe = (part) => fc.oneof(pick(""), part);

const sign = pick("", "", "+", "-");
const digits = joined(
  pick("", "", "0", "000"),
  often(
    pick("0", "1", "12", "24", "60", "100", "3600", "16777217"),
    pick("", "9223372036854775807", "9223372036854775808", "170141183460469231731", "170141183460469231732"),
  ),
);
const fraction = pick("", "", ".", ".0", ".5", ".50", ".687303715884105727", ".687303715884105728").chain(
  (start) => (start ? pick(start, `${start}0`, `${start}0000000000000000001`) : pick("")),
);
const decimal = joined(sign, digits, fraction);
const floating = fc.oneof(
  joined(decimal, maybe(joined(pick("e", "E"), sign, pick("0", "1", "02", "38", "45", "400", "")))),
  joined(sign, pick("INF", "inf", "Infinity", "0x1", " 1")),
  pick("NaN", "nan", "+NaN"),
  fc.double().map(String),
  fc.float().map(String),
  pick("1.00000005960464477539062500000001", "1.000000059604644775390625", "1.00000005960464477539062499999"),
  pick("340282356779733661637539395458142568447", "340282356779733661637539395458142568448"),
);
const year = often(
  pick("2020", "2021", "1900", "0001"),
  pick("0000", "-0000", "-0004", "02020", "12020", "202"),
);
const month = often(pick("01", "02", "03", "12"), pick("00", "13", "1"));
const day = often(pick("01", "28", "29", "31"), pick("00", "32", "1"));
const time = joined(often(pick("00:00:00", "24:00:00", "23:59:58"), pick("24:00:01", "01:00:60")), fraction);
const zone = often(pick("", "Z", "+00:00", "-00:00", "+01:00", "-14:00"), pick("+14:01", "z", "+13:60"));
const [dash, unit] = [pick("-"), (name) => maybe(joined(digits, pick(name)))];
const clock = maybe(joined(pick("T"), unit("H"), unit("M"), maybe(joined(digits, fraction, pick("S")))));
const duration = joined(pick("P", "P", "-P"), unit("Y"), unit("M"), unit("D"), clock);

const FAMILIES = [
  [["boolean"], pick("true", "false", "1", "0", "TRUE", "01", "")],
  [["integer", "int", "byte", "unsignedLong", "negativeInteger", "decimal", "string", "token"], decimal],
  [["double", "float"], floating],
  [["dateTime", "dateTimeStamp"], joined(year, dash, month, dash, day, pick("T"), time, zone)],
  [["date"], joined(year, dash, month, dash, day, zone)],
  [["time"], joined(time, zone)],
  [["gYear", "gYearMonth"], joined(year, maybe(joined(dash, month)), zone)],
  [["gMonth", "gMonthDay", "gDay"], joined(pick("--"), maybe(month), maybe(joined(dash, day)), zone)],
  [["duration", "yearMonthDuration", "dayTimeDuration"], duration],
];

function oxigraphAccepts(term) {
  try {
    return parse(`<urn:x:s> <urn:x:p> ${term} .`, { format: "application/n-triples" }).length === 1;
  } catch {
    return false;
  }
}

describe("literals", () => {
  test.each(FAMILIES)("of %j have one form exactly when Oxigraph holds them as one term", (types, texts) => {
    const samples = fc.sample(fc.tuple(texts, pick(...types.map(xsd))), { seed, numRuns: 2500 });
    const store = new Store();
    const lines = samples.map(([text, type], n) => `<urn:x:${n}> <urn:x:p> ${stringTerm(text)}^^<${type}> .`);
    store.load(lines.join("\n"), { format: "application/n-triples" });
    const terms = store.query("SELECT ?o (GROUP_CONCAT(STR(?s)) AS ?all) { ?s ?p ?o } GROUP BY ?o");

    const forms = new Set();
    for (const row of terms) {
      const members = row.get("all").value.split(" ");
      const ours = new Set(members.map((iri) => typedTerm(...samples[iri.slice("urn:x:".length)])));
      expect([...ours]).toEqual([row.get("o").toString()]);
      forms.add([...ours][0]);
    }
    expect(forms.size).toBe(terms.length);
    expect(terms.length).toBeLessThan(new Set(samples.map(String)).size);
  });

  test("keep their minute before year 1, where Oxigraph prints the last second a minute late", () => {
    const term = `"-0001-01-01T00:00:59.5"^^<${xsd("dateTime")}>`;
    const store = new Store();
    store.load(`<urn:x:s> <urn:x:p> ${term} .`, { format: "application/n-triples" });
    expect(store.match()[0].object.value).toBe("-0001-01-01T00:01:59.5");
    expect(typedTerm("-0001-01-01T00:00:59.50", xsd("dateTime"))).toBe(term);
  });

  test("have one NaN, where Oxigraph holds two that it prints alike", () => {
    const store = new Store();
    store.update(`INSERT DATA { <urn:x:s> <urn:x:p> "NaN"^^<${xsd("double")}>, "-NaN"^^<${xsd("double")}> }`);
    expect(store.match().map(({ object }) => object.value)).toEqual(["NaN", "NaN"]);
    expect(typedTerm("-NaN", xsd("double"))).toBe(typedTerm("NaN", xsd("double")));
  });

  test("have their language tag in lower case", () => {
    const tagged = { termType: "Literal", value: "a", language: "EN-gb" };
    expect(toStatement(quad(s, p, tagged), skolem)).toBe('<urn:x:s> <urn:x:p> "a"@en-gb');
  });

  test("come back with the same text, whatever it is", () => {
    const text = fc.string({
      unit: fc.oneof(pick('"', "\\", "u0022", "\t", " <", "\0", "\u2028"), fc.string({ unit: "binary" })),
    });
    const kind = pick(undefined, "en", namedNode("urn:x:type"));
    fc.assert(
      fc.property(text, kind, (value, languageOrType) => {
        const object = literal(value, languageOrType);
        const inGraph = quad(s, p, object, namedNode("urn:x:g"));
        const triple = toStatement(quad(s, p, object), skolem);
        expect(parseStatements([toStatement(inGraph, skolem)])[0].equals(inGraph)).toBe(true);
        expect(parseNquads([nquad(triple, "urn:x:g")])[0].equals(inGraph)).toBe(true);
        expect(parse(`${triple} .`, { format: "application/n-triples" })[0].object.value).toBe(value);
      }),
      { seed, numRuns: 300 },
    );
  });
});

describe("Oxigraph's strict parser agrees on", () => {
  test("which IRIs are valid", () => {
    const piece = often(
      pick(..."a1/:@?#.-_~!$&'()*+,;=é😀", "//", "%41", ":80", "[::1]", "[v1.a]"),
      pick(...' %[]<"{|^`\\\0\x7f\x85\ue000\ufdd0\ufffd\u{1fffe}\u{e0001}\u{f0000}', "%4", "[1]", "[::1%41]"),
    );
    const iris = joined(pick("http://", "a:", "a+b:/", "", "1:"), fc.string({ unit: piece, maxLength: 6 }));
    const escape = (char) => `\\U${char.codePointAt(0).toString(16).padStart(8, "0")}`;
    const disputed = fc
      .sample(iris, { seed, numRuns: 8000 })
      .filter(
        (iri) => (iriProblem(iri) === undefined) !== oxigraphAccepts(`<${[...iri].map(escape).join("")}>`),
      );
    expect(disputed).toEqual([]);
  });

  test("which language tags are well-formed", () => {
    const subtag = pick(
      "en",
      "GB",
      "x",
      "i",
      "a",
      "1",
      "419",
      "Latn",
      "1996",
      "yue",
      "abcde",
      "abcdefghi",
      "oed",
      "ami",
    );
    const tags = fc.array(subtag, { minLength: 1, maxLength: 5 }).map((parts) => parts.join("-"));
    const disputed = fc
      .sample(tags, { seed, numRuns: 5000 })
      .filter((tag) => isLanguageTag(tag) !== oxigraphAccepts(`"a"@${tag}`));
    expect(disputed).toEqual([]);
  });
});

describe("toStatement", () => {
  test("gives blank nodes the caller's IRIs, and puts a graph after a tab", () => {
    expect(toStatement(quad(blankNode("a"), p, blankNode("b"), blankNode("c")), skolem)).toBe(
      "<urn:x:blank:a> <urn:x:p> <urn:x:blank:b>\turn:x:blank:c",
    );
  });

  test("takes an IRI of many megabytes", () => {
    const iri = `data:text/plain,${"é%20".repeat(3e6)}`;
    expect(toStatement(quad(s, p, namedNode(iri)), skolem)).toHaveLength(iri.length + 22);
  });

  test.each([
    [/subject cannot be a literal/, quad(literal("secret"), p, s)],
    [/predicate cannot be a blank node/, quad(s, blankNode(), s)],
    [/object cannot be a variable/, quad(s, p, variable("secret"))],
    [/graph cannot be a literal/, quad(s, p, s, literal("secret"))],
    [/Jena reserves/, quad(s, p, s, namedNode("urn:x-arq:UnionGraph"))],
    [/triple term/, quad(s, p, quad(s, p, literal("secret")))],
    [/base direction/, quad(s, p, literal("secret", { language: "ar", direction: "rtl" }))],
    [/language tag/, quad(s, p, literal("secret", "en_GB"))],
    [/no language tag/, quad(s, p, literal("secret", namedNode(rdf("langString"))))],
    [/object .* a space/, quad(s, p, namedNode("urn:x:a secret"))],
    [/datatype .* no scheme/, quad(s, p, literal("secret", namedNode("int")))],
    [/object is missing/, { subject: s, predicate: p, object: "secret" }],
    [/predicate is missing/, null],
  ])("refuses with %s, and quotes no text", (message, bad) => {
    const attempt = () => toStatement(bad, skolem);
    expect(attempt).toThrow(expect.objectContaining({ code: "invalid_quad", permanent: true }));
    expect(attempt).toThrow(message);
    expect(attempt).not.toThrow(/secret/);
  });
});
