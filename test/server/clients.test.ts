// Standard clients, with their default settings.
import { execFile, spawnSync } from "node:child_process";
import { createRequire } from "node:module";
import { promisify } from "node:util";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { describeWith } from "../support/needs.js";
import { serve } from "./serve.js";

const PREFIX = "PREFIX doc: <http://ontology.naas.ai/abi/document/>";
const SELECT = `${PREFIX} SELECT ?name { ?file a doc:File ; doc:name ?name } ORDER BY ?name`;
const ASK = `${PREFIX} ASK { ?file doc:name "café + 1.txt" }`;
const CONSTRUCT = `${PREFIX} CONSTRUCT WHERE { ?file doc:name ?name }`;
const NAMES = ["b.txt", "café + 1.txt"];

let server, endpoint;
beforeAll(async () => {
  const sources = [{ name: "in", input_path: "in", pipeline: "none" }];
  server = await serve({ sources }, Object.fromEntries(NAMES.map((name) => [`in/${name}`, name])));
  endpoint = `${server.url}/sparql`;
});
afterAll(() => server.close());

const output = async (program: string, ...args: string[]) =>
  (await promisify(execFile)(program, args, { env: { ...process.env, no_proxy: "127.0.0.1" } })).stdout;

describeWith(["curl"], "curl", () => {
  test.each([
    ["GET", ["--get", "--data-urlencode", `query=${SELECT}`]],
    ["a form", ["--data-urlencode", `query=${SELECT}`]],
    ["a direct POST", ["--header", "Content-Type: application/sparql-query", "--data-binary", SELECT]],
  ])("queries by %s", async (_, args) => {
    const { results } = JSON.parse(await output("curl", "--fail", endpoint, ...args));
    expect(results.bindings.map(({ name }) => name.value)).toEqual(NAMES);
  });
});

const PYTHON = `
import json, sys, warnings
from SPARQLWrapper import SPARQLWrapper
warnings.simplefilter("error", RuntimeWarning)  # its way to say that another format came
endpoint, method, select, ask, construct = sys.argv[1:]

def query(text, format=None):
    client = SPARQLWrapper(endpoint)
    client.setMethod(method)
    client.setQuery(text)
    if format: client.setReturnFormat(format)
    return client.queryAndConvert()

print(json.dumps({
    "default": [node.firstChild.data for node in query(select).getElementsByTagName("literal")],
    "json": [row["name"]["value"] for row in query(select, "json")["results"]["bindings"]],
    "csv": query(select, "csv").decode().splitlines()[1:],
    "ask": query(ask, "json")["boolean"],
    "graph": sorted(query(construct).objects()),
    "jsonld": sorted(query(construct, "json-ld").objects()),
}))`;

const hasWrapper = spawnSync("python3", ["-c", "import SPARQLWrapper"]).status === 0;

describe.skipIf(!hasWrapper)(`SPARQLWrapper${hasWrapper ? "" : " [needs Python's SPARQLWrapper]"}`, () => {
  test.each(["GET", "POST"])("queries by %s", async (method) => {
    const answers = JSON.parse(
      await output("python3", "-c", PYTHON, endpoint, method, SELECT, ASK, CONSTRUCT),
    );
    expect(answers).toEqual({
      default: NAMES,
      json: NAMES,
      csv: NAMES,
      ask: true,
      graph: NAMES,
      jsonld: NAMES,
    });
  });
});

test("Comunica finds out that it is an endpoint, and queries it", async () => {
  const { QueryEngine } = createRequire(import.meta.url)("@comunica/query-sparql");
  const engine = new QueryEngine();
  const context = () => ({ sources: [endpoint] });
  const rows = await (await engine.queryBindings(SELECT, context())).toArray();
  expect(rows.map((row) => row.get("name").value)).toEqual(NAMES);
  expect(await engine.queryBoolean(ASK, context())).toBe(true);
  const quads = await (await engine.queryQuads(CONSTRUCT, context())).toArray();
  expect(quads.map(({ object }) => object.value).sort()).toEqual(NAMES);
});
