// Runs the rdf, table and json steps on bytes, in this process, with the engine's own handling of their output.
import { expect } from "vitest";
import { perform } from "../../src/pipeline/process/perform.js";
import { scratch } from "../support/scratch.js";
import { readSpooled } from "../../src/pipeline/process/spool.js";
import { fileOf } from "./reading.js";

/** The statements as the ledger would hold them. What it leaves out or warns of goes into `notes`. Throws the step's failure. */
export async function statementsOf(step, name: string, content: string | Uint8Array, given = {}, notes = []) {
  const { sha256, mediaType, size, bytes } = fileOf(name, content);
  const params = step.params.parse(given);
  const accepts = typeof step.accepts === "function" ? step.accepts(params) : step.accepts;
  if (![...accepts, ...(step.accepts_included ?? [])].includes(mediaType))
    throw new Error(`${step.type} does not accept ${mediaType}`);
  await step.check(params);
  const job = {
    id: step.type,
    role: "step",
    file: { sha256, mediaType, size },
    inputs: [],
    scope: "",
    reservedGraphs: [],
  };
  const host = { content: bytes, tempPath: async () => `${scratch()}/spool` };
  const {
    failure,
    statements,
    unread = [],
  } = await perform(step, params, job, host, new AbortController().signal);
  if (failure) throw Object.assign(new Error(failure.message), failure);
  notes.push(
    ...unread.map(({ part = "file", code, kept }) => `${kept ? "warned" : "unread"} ${part}: ${code}`),
  );
  const all: string[] = [];
  for await (const batch of readSpooled(statements ?? [])) all.push(...batch);
  return all;
}

/** The same, sorted and short: `_:n` for a blank node, `<…>` without the default base, and `xsd:` and `rdf:`. */
export async function triplesOf(step, name: string, content: string | Uint8Array, params = {}, notes = []) {
  const short = (statement: string) =>
    statement
      .replace(/<urn:quadmill:genid:\w{64}:\d{15}(\d+)>/g, "_:$1")
      .replace(/quadmill:\/\/file\/\w{64}\//g, "")
      .replace(/<http:\/\/www.w3.org\/2001\/XMLSchema#(\w+)>/g, "xsd:$1")
      .replace(/<http:\/\/www.w3.org\/1999\/02\/22-rdf-syntax-ns#(\w+)>/g, "rdf:$1");
  return [...new Set(await statementsOf(step, name, content, params, notes))].map(short).sort();
}

export const failure = (code: string, message: RegExp | string = "") => ({
  code,
  permanent: true,
  message: expect.stringMatching(message),
});

/** The path of a new file. */
export const saved = (content: string | object) =>
  `${scratch({ file: typeof content === "string" ? content : JSON.stringify(content) })}/file`;
