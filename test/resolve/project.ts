import { join } from "node:path";
import { DataFactory } from "n3";
import { pipeline, PREFIXES, step } from "../../src/index.js";
import { entityIri, foldName } from "../../src/steps/entities/entity.js";
import { factQuads } from "../../src/steps/relations/facts.js";
import { evidenceOf } from "../../src/steps/resolve/evidence.js";
import { fact, project } from "../support/project.js";
import { scratch } from "../support/scratch.js";

const { namedNode, quad } = DataFactory;
const KINDS = { O: "Organization", P: "Person", L: "Place" };

/**
 * Stands in for `entities`, so that a test chooses each name and its class. A file is items between semicolons:
 * "O Acme Corp" is a name, "O Acme Corp=AC" one that the file also calls AC, and "urn:x:1 Acme" a labelled resource.
 * "owns" is a fact between the two names before it.
 */
async function names({ file }) {
  const [entities, chunks, quads, facts] = [[], [], [], []];
  for (const item of String(await file.bytes()).split(";")) {
    if (item === "owns" && entities.length > 1) {
      const [subject, object] = entities.slice(-2);
      facts.push({ subject, property: `${PREFIXES.schema}owns`, object, chunk: file.iri, evidence: item });
    }
    const [, first, rest] = /(\S+) (.*)/.exec(item.trim()) ?? [];
    if (!first) continue;
    if (!KINDS[first]) {
      quads.push(fact(first, "urn:x:name", rest));
      continue;
    }
    const [label] = rest.split("=");
    const iri = entityIri(KINDS[first], foldName(label));
    entities.push({ iri, label });
    for (const text of rest.split("="))
      chunks.push({ text, mentions: [{ entity: iri, start: 0, end: text.length }] });
    quads.push(
      quad(namedNode(file.iri), namedNode(`${PREFIXES.schema}mentions`), namedNode(iri)),
      quad(namedNode(iri), namedNode(`${PREFIXES.rdf}type`), namedNode(PREFIXES.schema + KINDS[first])),
      fact(iri, `${PREFIXES.rdfs}label`, label),
    );
  }
  quads.push(...factQuads(facts, { sha256: file.sha256, stepId: "names", extractor: "test" }));
  return { value: { entities, chunks, names: evidenceOf({ entities, chunks }, facts) }, quads };
}

export const LINK = "SELECT ?iri ?label { ?iri <urn:x:name> ?label }";

/** `params` name files of the project. With `false`, nothing is resolved. */
export function resolving(dir: string, params: Record<string, string> | false = {}, name = "p") {
  const first = step("names", names, { version: "1" });
  if (!params) return pipeline(name).add(first);
  const paths = Object.entries(params).map(([key, path]) => [key, join(dir, path)]);
  return pipeline(name).add(first, step("resolve", "resolve", { params: Object.fromEntries(paths) }));
}

export async function withResolve(files, params = {}, { dir = scratch(), ...settings } = {}) {
  const made = await project(files, {
    dir,
    processes: 1,
    pipelines: { p: resolving(dir, params) },
    ...settings,
  });
  return {
    ...made,
    reconfigure: (others, more = {}) => withResolve({}, others, { dir, ...settings, ...more }),
    /** Each node that a file mentions, as "class: label | label". */
    async nodes() {
      const rows = await made.select(`SELECT ?node ?class ?label {
        { SELECT DISTINCT ?node { [] schema:mentions ?node } } ?node a ?class ; rdfs:label ?label }`);
      const nodes = new Map();
      for (const row of rows) {
        const [, node, kind, label] = /(\S+) \S+\/(\w+) (.*)/.exec(row);
        nodes.set(`${node} ${kind}`, `${nodes.get(`${node} ${kind}`)?.concat(" |") ?? `${kind}:`} ${label}`);
      }
      return [...nodes.values()].sort();
    },
  };
}

/** One file for each text. */
export const filesOf = (texts: string[]) => Object.fromEntries(texts.map((text, n) => [`in/${n}.txt`, text]));
