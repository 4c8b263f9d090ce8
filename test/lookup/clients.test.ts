import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { expect, onTestFinished, test } from "vitest";
import type { z } from "zod";
import { entity, paths } from "../../src/server/api/lookup-schemas.js";
import { project } from "../cli/project.js";
import { entry, spawnDaemon } from "../support/cli.js";
import { NEWS } from "./graph.js";

async function ingested() {
  const made = project([{ name: "in", pipeline: "knowledge" }], NEWS);
  await made.run("ingest");
  return made;
}

test("an assistant learns who runs the company that bought another in three calls, with citations", async () => {
  const { cwd } = await ingested();
  const client = new Client({ name: "test", version: "1" });
  await client.connect(new StdioClientTransport({ command: process.execPath, args: [entry(), "mcp"], cwd }));
  onTestFinished(() => client.close());
  const call = async (name: string, args: object) =>
    (await client.callTool({ name, arguments: args })).content[0].text;
  const json = async (name: string, args: object) => JSON.parse(await call(name, args));

  const bought = await json("entity", { name: "initech ltd" });
  const deal = bought.facts.find(({ property }) => property === "schema:parentOrganization");
  expect(deal.citations).toMatchObject([{ name: "deal.txt", evidence: expect.stringContaining("acquired") }]);
  const buyer = await json("entity", { name: deal.object.iri });
  const job = buyer.facts.find(({ roles }) => roles?.includes("chief executive"));
  expect(job).toMatchObject({ subject: { name: "Maria Lopez" }, citations: [{ name: "boss.txt" }] });
  expect(await json("search", { entity: job.subject.iri })).toMatchObject([
    { chunk: job.citations[0].chunk },
  ]);

  const [path] = (await json("paths", { from: "Initech Ltd", to: "Maria Lopez" })).paths;
  expect(path.facts).toEqual([deal, job]);
  expect(await call("entity", { name: "Globex" })).toMatch(/No entity is named "Globex".*Globex Corp/);
  expect(await call("search", {})).toMatch(/Give text, or entity/);
});

test("the API looks up entities, paths and passages, and the command searches by entity", async () => {
  const { cwd, run } = await ingested();
  const { url } = await spawnDaemon([], { cwd });
  const get = async (path: string, query: Record<string, string>) => {
    const response = await fetch(`${url}/api/${path}?${new URLSearchParams(query)}`);
    return { status: response.status, body: await response.json() };
  };
  /** Parsing drops what the schema lacks. */
  const described = (schema: z.ZodType, { body }) => {
    expect(schema.parse(body)).toEqual(body);
    return body;
  };

  const globex = described(entity, await get("entity", { name: "GLOBEX CORP.", include_ended: "true" }));
  expect(globex.neighbours.map(({ name }) => name)).toEqual([
    expect.stringMatching(/^Initech/),
    "Maria Lopez",
  ]);
  const ends = { from: "Maria Lopez", to: "Initech Ltd" };
  expect(described(paths, await get("paths", ends)).paths).toHaveLength(1);
  expect((await get("paths", { ...ends, max_length: "1" })).body.paths).toEqual([]);
  expect((await get("search", { entity: "Globex Corp" })).body.hits).toHaveLength(2);
  expect((await get("search", { entity: "Globex Corp", q: "harbour" })).body.hits).toMatchObject([
    { name: "boss.txt" },
  ]);

  expect(await get("entity", { name: "Globex" })).toMatchObject({
    status: 404,
    body: { code: "unknown_entity", candidates: [{ iri: globex.iri }] },
  });
  expect(await get("search", { entity: "Nobody" })).toMatchObject({
    status: 404,
    body: { code: "unknown_entity" },
  });
  expect((await get("search", {})).status).toBe(400);
  expect((await get("paths", { ...ends, max_length: "7" })).status).toBe(400);
  expect(Object.keys((await get("openapi.json", {})).body.paths)).toEqual(
    expect.arrayContaining(["/api/entity", "/api/paths"]),
  );

  expect((await run("search", "--entity", "Initech Ltd")).stdout).toMatch(
    /^1\. deal\.txt.*\n.*acquired.*\n$/,
  );
  expect(await run("search")).toMatchObject({ code: 2, stderr: expect.stringContaining("--entity") });
});
