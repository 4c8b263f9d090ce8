import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { expect, onTestFinished, test } from "vitest";
import { entry, quadmill } from "../support/cli.js";
import { zipOf } from "../support/containers.js";
import { scratch, writeFiles } from "../support/scratch.js";
import { project } from "./project.js";

const LONG = Array.from({ length: 3000 }, (_, n) => `Line ${n} of the ship's log 🚢.`).join("\n\n");

test("an assistant can learn the vocabulary, query, search and read, and change nothing", async () => {
  const files = { "in/pilot.md": "# Pilots\n\nA pilot boards at the harbour.", "in/log.txt": LONG };
  const { cwd, run } = project([{ name: "in", pipeline: "default" }], files);
  await run("ingest");
  const client = new Client({ name: "test", version: "1" });
  await client.connect(new StdioClientTransport({ command: process.execPath, args: [entry(), "mcp"], cwd }));
  onTestFinished(() => client.close());
  const call = async (name: string, args = {}) => {
    const { content, isError = false } = await client.callTool({ name, arguments: args });
    return { isError, texts: content.map(({ text }) => text) };
  };
  const answer = async (name: string, args = {}) => {
    const { isError, texts } = await call(name, args);
    expect(isError, texts[0]).toBe(false);
    return texts;
  };

  const { tools } = await client.listTools();
  expect(tools.map(({ name }) => name)).toEqual([
    "describe_vocabulary",
    "sparql",
    "search",
    "read_text",
    "entity",
    "paths",
  ]);
  expect(tools.every(({ annotations }) => annotations.readOnlyHint)).toBe(true);

  const [vocabulary] = await answer("describe_vocabulary");
  expect(vocabulary).toContain("document/File>\t2");
  expect(vocabulary).toContain("qm:Object a owl:Class");
  const examples = await Promise.all(
    vocabulary.match(/^SELECT .*/gm).map((query) => answer("sparql", { query })),
  );
  expect(examples[0][0]).toContain('"pilot.md"');

  const [hit] = JSON.parse((await answer("search", { text: "who boards at the harbour?" }))[0]);
  expect(hit).toMatchObject({ name: "pilot.md", section: "Pilots" });
  expect(await answer("read_text", { file: hit.file })).toEqual([files["in/pilot.md"]]);

  const [start, more] = await answer("read_text", { file: "in/log.txt" });
  const rest = await answer("read_text", {
    file: "in/log.txt",
    offset: Number(/offset (\d+)/.exec(more)[1]),
  });
  expect([start, ...rest].join("")).toBe(LONG);
  expect((await answer("sparql", { query: "SELECT * { ?s ?p ?o }" }))[1]).toMatch(/^Cut short/);

  for (const [name, args, cause] of [
    ["sparql", { query: "DROP ALL" }, /Update is refused/],
    ["sparql", { query: "SELECT {" }, /not valid: line 1, column 1: .* Add variables/],
    ["read_text", { file: "quadmill.yaml" }, /quadmill\.yaml/],
    ["search", { text: "pilot", limit: 0 }, /limit/],
  ]) {
    expect(await call(name, args)).toEqual({ isError: true, texts: [expect.stringMatching(cause)] });
  }

  writeFiles(cwd, { "in/tides.zip": zipOf({ "may.txt": "High water is at noon." }) });
  await run("ingest");
  const [advice] = await answer("read_text", { file: "in/tides.zip" });
  const [members] = await answer("sparql", { query: /^SELECT .*/m.exec(advice)[0] });
  const member = /urn:sha256:\w+/.exec(members)[0];
  expect(await answer("read_text", { file: member })).toEqual(["High water is at noon."]);

  expect(await answer("sparql", { query: "ASK { ?file a doc:File }" })).toEqual(["true"]);
  expect(await answer("sparql", { query: "ASK { ?file a doc:File }", graph: "urn:other" })).toEqual([
    "false",
  ]);
});

test("in the wrong folder a tool says so, and the server ends with its input", async () => {
  const params = { name: "search", arguments: { text: "pilot" } };
  const input = `${JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params })}\n`;
  const { code, stdout } = await quadmill(["mcp"], { cwd: scratch(), input });
  expect([code, JSON.parse(stdout).result]).toMatchObject([
    0,
    { isError: true, content: [{ text: expect.stringContaining("no data folder") }] },
  ]);
});
