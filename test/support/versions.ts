import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { DataFactory } from "n3";
import { PermanentError, pipeline, step } from "../../src/index.js";
import { sha256Of } from "./ledger.js";
import { fact } from "./project.js";

const { namedNode, quad } = DataFactory;
const DOC = "http://ontology.naas.ai/abi/document/";
const TYPE = namedNode("http://www.w3.org/1999/02/22-rdf-syntax-ns#type");

export function labelQuads(file: string, text: string, prefix: string) {
  const chunk = `${file}#chunk/0`;
  return [
    fact(file, "urn:label", prefix + text),
    quad(namedNode(chunk), TYPE, namedNode(`${DOC}Chunk`)),
    quad(namedNode(chunk), namedNode(`${DOC}isChunkOf`), namedNode(file)),
    fact(chunk, `${DOC}content`, `passage ${text}`),
  ];
}

/**
 * One step, run in this process, that gives a file's text as a label and as a chunk. It fails for good on a text
 * with "corrupt" in it, and for now on one in `flaky`. Its guard blocks a text with "secret" in it.
 */
export function labelling({ prefix = "", flaky = new Set<string>(), ...options } = {}) {
  const label = async ({ file }) => {
    const text = (await file.bytes()).toString();
    if (text.includes("corrupt")) throw new PermanentError("corrupt", "it is corrupt");
    if (flaky.has(text)) throw new Error("not now");
    return { value: text, quads: labelQuads(file.iri, text, prefix) };
  };
  return pipeline("p")
    .add(step("label", label, { version: `1${prefix}`, retry: { max_retries: 0 }, ...options }))
    .guard(({ value }) => (value.includes("secret") ? ["it tells a secret"] : []), { version: "1" });
}

/** Each object as "KEY TEXT STATE", with "> TEXT" if another replaced it. `texts` are all the contents in use. */
export async function versionsIn({ select }, texts: string[]): Promise<string[]> {
  const rows = await select(`SELECT ?key ?file (STRAFTER(STR(?s), "#") AS ?state) ?newer {
    ?o qm:key ?key ; qm:content ?file ; qm:state ?s OPTIONAL { ?o qm:replacedBy ?n OPTIONAL { ?n qm:content ?c } BIND(COALESCE(?c, ?n) AS ?newer) } }`);
  const textOf = (iri: string) => texts.find((text) => iri === `urn:sha256:${sha256Of(text)}`) ?? iri;
  return rows
    .map((row) => row.split(" "))
    .map(
      ([key, file, state, newer]) => `${key} ${textOf(file)} ${state}${newer ? ` > ${textOf(newer)}` : ""}`,
    )
    .sort();
}

/** The hits for the word that every chunk of `labelling` has, best first, each as "TEXT STATE". */
export const hitsIn = async ({ mill }, options = {}): Promise<string[]> =>
  (await mill.search("passage", { limit: 1000, ...options })).map(
    ({ text, state }) => `${text.replace("passage ", "")} ${state}`,
  );

/** Backs the ledger up into a new data folder. The function that it gives opens that folder. */
export async function backUp({ mill, dir, reopen }, dataDir = "restored") {
  mkdirSync(join(dir, dataDir));
  await mill.backup(join(dir, dataDir, "ledger.sqlite"));
  return (changes = {}) => reopen({ ...changes, dataDir });
}

export const codesOf = (problems: { code: string }[]) => problems.map(({ code }) => code).sort();
