import { expect, test } from "vitest";
import { project } from "../support/project.js";
import { saved } from "./structured.js";

const TICKETS = [
  { id: 1, state: "open", body: "Jane Smith reported that the harbour crane is stuck." },
  { id: 2, state: "open", body: "She works for Acme Corp. The invoice is late.", title: "Invoice" },
];

const pipelinesFor = (body: string) => {
  const context = saved({
    "@base": "https://example.org/",
    id: "@id",
    state: "urn:state",
    title: "urn:title",
    body,
  });
  const steps = [
    { id: "base", type: "pipeline:default" },
    { id: "json", type: "json", params: { context } },
    {
      id: "passages",
      type: "passages",
      after: ["json", "base"],
      params: { properties: ["urn:title", "schema:text"] },
    },
    { id: "entities", type: "entities", after: ["passages"] },
    { id: "relations", type: "relations", after: ["entities"] },
  ];
  return { p: { steps } };
};

test("the text in records and in RDF is searched and mined, and follows the step that gives it", async () => {
  const files = {
    "in/tickets.jsonl": TICKETS.map((ticket) => JSON.stringify(ticket)).join("\n"),
    "in/report.ttl": `<urn:report> <https://schema.org/text> "${"The tide was high. ".repeat(150)}"@en, <urn:no-text> .`,
  };
  const { ingest, mill, select, reopen, verify } = await project(files, {
    pipelines: pipelinesFor("https://schema.org/text"),
  });
  expect((await ingest()).status).toBe("succeeded");
  const [hit] = await mill.search("cranes");
  expect(hit).toMatchObject({ name: "tickets.jsonl", text: TICKETS[0].body });
  expect(
    await select(`SELECT ?it ?name { <${hit.chunk}> schema:about ?it ; schema:mentions/rdfs:label ?name }`),
  ).toEqual(["https://example.org/1 Jane Smith"]);
  const counts = "SELECT ?it (COUNT(*) AS ?n) { ?chunk a doc:Chunk ; schema:about ?it } GROUP BY ?it";
  expect(await select(counts)).toEqual([
    "https://example.org/1 1",
    "https://example.org/2 2",
    expect.stringMatching(/^urn:report [23]$/),
  ]);
  expect(await mill.search("", { entity: "https://example.org/2" })).toHaveLength(2);
  // "She" in one ticket is not the person in another.
  expect(await select("SELECT * { ?who schema:worksFor ?firm }")).toEqual([]);
  expect(await verify({ deep: true })).toEqual([]);

  const changed = await reopen({ pipelines: pipelinesFor("urn:other") });
  await changed.ingest();
  expect(await changed.mill.search("crane")).toEqual([]);
  expect(await changed.mill.search("invoice")).toMatchObject([{ text: "Invoice" }]);
});
