import { Parser } from "n3";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { serve } from "./serve.js";

const NAMES = "SELECT ?name { ?file doc:name ?name } ORDER BY ?name";
const TRIPLES = "CONSTRUCT WHERE { ?file doc:name ?name }";
const FORM = { "content-type": "application/x-www-form-urlencoded" };

const sources = ["a", "b"].map((name) => ({
  name,
  input_path: name,
  graph_name: `urn:g:${name}`,
  pipeline: "none",
}));
const files = { "a/café + 1.txt": "one", "b/b.txt": "two" };
const failure = ({ status, body }) => [status, JSON.parse(body).code];

let server;
beforeAll(async () => void (server = await serve({ sources }, files)));
afterAll(() => server.close());

describe("negotiation", () => {
  test.each([
    [undefined, NAMES, "application/sparql-results+json", '"value":"café + 1.txt"'],
    ["application/json; charset=utf-8", NAMES, "application/sparql-results+json", '"value":"b.txt"'],
    ["text/html,application/xml;q=0.9,*/*;q=0.8", NAMES, "application/sparql-results+xml", "<literal>b.txt<"],
    [
      "application/sparql-results+json;q=0.5, text/csv",
      NAMES,
      "text/csv; charset=utf-8",
      "name\r\nb.txt\r\n",
    ],
    ["text/tab-separated-values", NAMES, "text/tab-separated-values; charset=utf-8", '?name\n"b.txt"'],
    ["*/*", TRIPLES, "text/turtle; charset=utf-8", '"b.txt"'],
    ["application/n-triples", TRIPLES, "application/n-triples", '/name> "b.txt" .'],
    ["application/rdf+xml", TRIPLES, "application/rdf+xml", "<rdf:RDF"],
    ["application/ld+json", TRIPLES, "application/ld+json", '"@id"'],
  ])("Accept: %s", async (accept, query, type, part) => {
    const { headers, body } = await server.ask(query, accept && { accept });
    expect(headers["content-type"]).toBe(type);
    expect(headers.vary).toContain("Accept");
    expect(body).toContain(part);
  });

  test.each([
    ["image/png", NAMES],
    ["text/turtle", NAMES],
    ["text/csv", TRIPLES],
  ])("%s cannot answer %s", async (accept, query) => {
    expect(failure(await server.ask(query, { accept }))).toEqual([406, "not_acceptable"]);
  });
});

test("a form's dataset parameter chooses the graph, and its empty fields are ignored", async () => {
  const query = 'SELECT ?name { ?file doc:name ?name FILTER(?name IN ("café + 1.txt", "b.txt")) }';
  const body = new URLSearchParams({
    query,
    "default-graph-uri": "urn:g:a",
    "named-graph-uri": "",
  }).toString();
  const answer = await server.send("/sparql", {
    method: "POST",
    headers: { ...FORM, accept: "text/csv" },
    body,
  });
  expect(answer.body).toBe("name\r\ncafé + 1.txt\r\n");
});

test("a long query may come by GET", async () => {
  expect((await server.ask(`ASK {} #${"x".repeat(100_000)}`)).status).toBe(200);
});

test("with no query it describes itself", async () => {
  const quads = new Parser().parse((await server.send("/sparql")).body);
  const values = (name) =>
    quads.filter(({ predicate }) => predicate.value.endsWith(name)).map(({ object }) => object.value);
  expect(values("#endpoint")).toEqual([`${server.url}/sparql`]);
  expect(values("#supportedLanguage")).toEqual([expect.stringMatching(/#SPARQL11Query$/)]);
  expect(values("#resultFormat")).toHaveLength(8);
});

test("an update is refused however it is sent, and changes nothing", async () => {
  const post = (headers, body) => server.send("/sparql", { method: "POST", headers, body });
  const answers = [
    await post({ "content-type": "application/sparql-update" }, "DROP ALL"),
    await post(FORM, "update=DROP+ALL"),
    await server.ask("DROP ALL"),
  ];
  expect(answers.map(failure)).toEqual(Array(3).fill([403, "update_refused"]));
  expect((await server.ask(NAMES)).body).toContain("b.txt");
});

test("a mistake's place is given for programs too", async () => {
  const { body } = await server.ask("SELECT ?a\n  , ?b { ?a doc:name ?b }");
  expect(JSON.parse(body)).toMatchObject({ line: 2, column: 3, message: expect.stringContaining("comma") });
});

test.each([
  ["/sparql?query=SELECT+%7B", {}, 400, "invalid_query"],
  ["/sparql?query=ASK%7B%7D&default-graph-uri=a+b", {}, 400, "invalid_graph"],
  ["/sparql?query=ASK%7B%7D%23%E9", {}, 400, "bad_request"],
  ["/sparql?qeury=ASK%7B%7D", {}, 400, "bad_request"],
  ["/sparql", { method: "POST", headers: FORM }, 400, "bad_request"],
  [
    "/sparql",
    { method: "POST", headers: { "content-type": "sparql" }, body: "ASK {}" },
    415,
    "unsupported_media_type",
  ],
  ["/sparql", { method: "POST", headers: { ...FORM, "content-length": 2 ** 20 + 1 } }, 413, "body_too_large"],
  ["/sparql", { method: "DELETE" }, 405, "method_not_allowed"],
  ["/other", {}, 404, "not_found"],
])("%s %j is answered with %i", async (path, options, status, code) => {
  expect(failure(await server.send(path, options))).toEqual([status, code]);
});

test("each limit has its own error, health is answered meanwhile, and the next query works", async () => {
  const limited = await serve(
    { sources, query: { timeout: "1s", max_result_size: 400, max_queue: 1 } },
    files,
  );
  onTestFinished(limited.close);
  expect(failure(await limited.ask("SELECT * { ?s ?p ?o }"))).toEqual([422, "result_too_large"]);

  const patterns = Array.from({ length: 12 }, (_, n) => `?s${n} ?p${n} ?o${n}`).join(" . ");
  const runaways = [1, 2].map(() => limited.ask(`SELECT (COUNT(*) AS ?n) { ${patterns} }`));
  expect(failure(await Promise.race(runaways))).toEqual([503, "store_busy"]);
  expect((await limited.send("/healthz")).status).toBe(200);
  expect((await Promise.all(runaways)).map(failure)).toContainEqual([504, "query_timeout"]);
  expect((await limited.ask(NAMES)).body).toContain("b.txt");
});
