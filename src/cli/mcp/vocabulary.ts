// What an assistant needs to know to write a query.
import { readFile } from "node:fs/promises";
import { codeOf } from "../../errors.js";
import type { Quadmill } from "../../workspace/api.js";
import { PREFIXES } from "../../rdf/vocabulary.js";

const EXAMPLES = `# Files, with their titles
SELECT ?file ?name ?title { ?file a doc:File ; doc:name ?name OPTIONAL { ?file dcterms:title ?title } } LIMIT 20

# Passages, with their files and pages
SELECT ?name ?page ?text { ?chunk doc:isChunkOf/doc:name ?name ; doc:content ?text OPTIONAL { ?chunk qm:page ?page } } LIMIT 20

# Which files mention an entity, where a pipeline finds entities
SELECT DISTINCT ?label ?name { ?chunk schema:mentions/rdfs:label ?label ; doc:isChunkOf/doc:name ?name } LIMIT 20`;

const commonest = (pattern: string) =>
  `SELECT ?term (COUNT(*) AS ?uses) { ${pattern} } GROUP BY ?term ORDER BY DESC(?uses) ?term LIMIT 100`;

export async function describeGraph(
  quadmill: Quadmill,
  ask: (sparql: string) => Promise<string>,
): Promise<string> {
  const census = (pattern: string) =>
    ask(commonest(pattern)).catch((error: unknown) => {
      if (codeOf(error) === "query_timeout") return "The graph is too large to count these in time.";
      throw error;
    });
  const sources = quadmill
    .status()
    .sources.map(
      ({ name, files, graph_name, pipeline }) => `${name}\t${files}\t${pipeline}\t<${graph_name}>`,
    );
  const sections = {
    "Prefixes, declared for every query": Object.entries(PREFIXES)
      .map(([prefix, base]) => `${prefix}: <${base}>`)
      .join("\n"),
    Sources: ["name\tfiles\tpipeline\tgraph", ...sources].join("\n"),
    Graphs:
      "A query sees the sources' graphs as its default graph. Which run and step made what is in another graph, named by adding /provenance.",
    "The commonest classes": await census("?s a ?term"),
    "The commonest properties": await census("?s ?term ?o"),
    Examples: EXAMPLES,
    "Quadmill's terms": await readFile(new URL("../../../ontology/quadmill.ttl", import.meta.url), "utf8"),
  };
  return Object.entries(sections)
    .map(([title, text]) => `## ${title}\n${text.trim()}`)
    .join("\n\n");
}
