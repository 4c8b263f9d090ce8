import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Store } from "oxigraph";
import { expect, test } from "vitest";
import { EXAMPLES } from "../../src/console/editor/examples.js";
import { PREFIXES } from "../../src/rdf/vocabulary.js";
import { findMistake } from "../../src/sparql/mistake.js";
import { tokenAt } from "../../src/sparql/tokens.js";
import { BASE_IRI, prepareQuery } from "../../src/store/query-text.js";
import { MISTAKES, unmarked } from "./mistakes.js";

const mistakeOf = (text: string) => findMistake(text, Object.keys(PREFIXES));

const engine = new Store();
function engineTakes(sparql: string): boolean {
  try {
    engine.query(prepareQuery({ sparql, resultsType: "", graphType: "" }).text, { base_iri: BASE_IRI });
    return true;
  } catch {
    return false;
  }
}

test.each(MISTAKES)("%j is marked, with a cure", (marked, cure) => {
  const text = unmarked(marked);
  expect(engineTakes(text)).toBe(false);
  const { start, end, reason } = mistakeOf(text);
  expect(`${text.slice(0, start)}⟦${text.slice(start, end)}⟧${text.slice(end)}`).toBe(marked);
  expect(reason).toContain(cure);
});

test("an aggregate in a filter is marked, although Oxigraph takes it and finds nothing", () => {
  expect(mistakeOf("SELECT ?t { ?f a ?t FILTER(COUNT(?f) > 1) } GROUP BY ?t").reason).toContain("HAVING");
});

test("a place counts lines of any ending, and characters", () => {
  expect(mistakeOf('ASK {\r\n\r?s ?p "😀" , , }')).toMatchObject({ line: 3, column: 13 });
});

const root = join(import.meta.dirname, "../..");
const textsIn = (folder: string, extension: string) =>
  readdirSync(join(root, folder), { recursive: true })
    .filter((name) => name.endsWith(extension))
    .map((name) => readFileSync(join(root, folder, name), "utf8"));

const VALID = [
  ...textsIn("config/queries", ".rq"),
  ...textsIn("docs", ".md")
    .flatMap((page) => [...page.matchAll(/```sparql\n(.*?)```/gs)].map(([, query]) => query))
    .filter(engineTakes),
  ...EXAMPLES.map(({ query }) => query),
  "prefix:<a:>select*{:a :b.c :d.?s a[],(1 -2.e0()),true;;.filter(?s<?o&&?o>-1)}values?x{undef}",
  "SELECT $s (?n + 1 AS ?m) (COUNT(DISTINCT *) AS ?c) { $s !(a|^rdf:a)/(rdf:b+|rdf:c?)* +1, '''a'b'''@en-GB } GROUP BY (?s) (1 AS ?n)",
  "CONSTRUCT WHERE { [ a ?t ] . _:b <p> doc:a\\/b%20 }",
  "DESCRIBE <a> ?x FROM NAMED <g>",
  "ASK { ?s ?p <<( ?a ?b ?c )>> . ?s ?p ?o ~ ?r {| ?q 1 |} . << ?a ?b ?c >> ?d ?e LATERAL { SELECT ?s {} LIMIT 1 } }",
];

test("no mistake is found in a valid query", () => {
  expect(VALID.length).toBeGreaterThan(20);
  expect(VALID.filter((text) => !engineTakes(text))).toEqual([]);
  expect(VALID.flatMap((text) => mistakeOf(text) ?? [])).toEqual([]);
});

test("with any one token left out of an example, each query that the engine refuses has its mistake found", () => {
  const refused = [];
  for (const text of EXAMPLES.map(({ query }) => query)) {
    for (let token = tokenAt(text, 0); token.kind !== "end"; token = tokenAt(text, token.end)) {
      const cut = `${text.slice(0, token.start)} ${text.slice(token.end)}`;
      if (!engineTakes(cut)) refused.push(cut);
    }
  }
  expect(refused.length).toBeGreaterThan(200);
  expect(refused.filter((text) => !mistakeOf(text))).toEqual([]);
});

test.each(["(", "{", "[ a ", "a.", "'", "?a ?b ?c . "])("a long run of %j is read to an end", (piece) => {
  expect(() => mistakeOf(`ASK { ${piece.repeat(190_000 / piece.length)}`)).not.toThrow();
});
