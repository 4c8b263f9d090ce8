// What an assistant needs to know to write a query.
import { readFile } from "node:fs/promises";
import { packageFile } from "../../package-file.js";
import { codeOf } from "../../errors.js";
import type { Quadmill } from "../../workspace/api.js";
import { PREFIXES } from "../../rdf/vocabulary.js";

const EXAMPLES = `# Files, with their titles
SELECT ?file ?name ?title { ?file a doc:File ; doc:name ?name OPTIONAL { ?file dcterms:title ?title } } LIMIT 20

# Passages, with their files and pages
SELECT ?name ?page ?text { ?chunk doc:isChunkOf/doc:name ?name ; doc:content ?text OPTIONAL { ?chunk qm:page ?page } } LIMIT 20

# Which files mention an entity, where a pipeline finds entities
SELECT DISTINCT ?label ?name { ?chunk schema:mentions/rdfs:label ?label ; doc:isChunkOf/doc:name ?name } LIMIT 20

# Facts, with the words that say so
SELECT ?s ?p ?o ?evidence { ?statement rdf:subject ?s ; rdf:predicate ?p ; rdf:object ?o ; qm:evidence ?evidence } LIMIT 20

# Which spellings were merged into which entity, and why
SELECT ?spelling ?reason ?entity { ?old owl:sameAs ?entity ; qm:spelling ?spelling ; qm:mergeReason ?reason } LIMIT 20`;

const ENTITIES = `The tools entity and paths need no query. They find any spelling of a name, follow owl:sameAs, leave out facts that have ended, and cite their sources. The tool search takes an entity too.
In a query, do these yourself. A fact from a document is a plain triple, and an rdf:Statement for each passage that says so, which may have schema:roleName, schema:startDate, schema:endDate, qm:confidence and qm:verb. One with qm:ended says that the fact holds no more, although another passage may have left its plain triple. A fact from a table or a rule has no statement.
Where entities are resolved, one node has the facts, one skos:prefLabel, and an rdfs:label for each spelling. Its other IRIs are owl:sameAs it.`;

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
    Sources: [
      "name\tfiles\tpipeline\tgraph",
      ...sources,
      "A ZIP or TAR file counts as one here. In the graph, each of its members is a doc:File too.",
    ].join("\n"),
    Graphs:
      "A query sees the sources' graphs as its default graph. Which run and step made what is in another graph, named by adding /provenance.",
    "The commonest classes": await census("?s a ?term"),
    "The commonest properties": await census("?s ?term ?o"),
    "Entities and facts": ENTITIES,
    Examples: EXAMPLES,
    "Quadmill's terms": await readFile(packageFile("ontology/quadmill.ttl"), "utf8"),
  };
  return Object.entries(sections)
    .map(([title, text]) => `## ${title}\n${text.trim()}`)
    .join("\n\n");
}
