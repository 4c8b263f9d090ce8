import { PREFIXES } from "../graph/vocabulary.js";

/** The daemon needs no PREFIX lines, but other endpoints do. */
function withPrefixes(body: string): string {
  const used = Object.entries(PREFIXES).filter(([prefix]) => new RegExp(`\\b${prefix}:`).test(body));
  return [...used.map(([prefix, base]) => `PREFIX ${prefix}: <${base}>`), "", body].join("\n").trim();
}

export const EXAMPLES = Object.entries({
  "The largest files": `SELECT ?file ?type ?bytes ?title WHERE {
  ?file a doc:File ;
    doc:mime_type ?type ;
    doc:file_size_bytes ?bytes .
  OPTIONAL { ?file dcterms:title ?title }
}
ORDER BY DESC(?bytes)
LIMIT 50`,

  "Who is mentioned most?": `SELECT ?person (COUNT(DISTINCT ?file) AS ?files) WHERE {
  ?person a schema:Person .
  ?passage schema:mentions ?person ;
    doc:isChunkOf ?file .
}
GROUP BY ?person
ORDER BY DESC(?files)
LIMIT 50`,

  "Facts, and where it says so": `SELECT ?subject ?property ?object ?evidence ?file WHERE {
  ?statement rdf:subject ?subject ;
    rdf:predicate ?property ;
    rdf:object ?object ;
    qm:evidence ?evidence ;
    qm:chunk/doc:isChunkOf ?file .
}
LIMIT 100`,

  "People and companies in one passage": `SELECT ?person ?company (COUNT(?passage) AS ?passages) WHERE {
  ?passage schema:mentions ?person, ?company .
  ?person a schema:Person .
  ?company a schema:Organization .
}
GROUP BY ?person ?company
ORDER BY DESC(?passages)
LIMIT 50`,

  "Passages with a word": `SELECT ?passage ?text WHERE {
  ?passage doc:content ?text .
  FILTER (CONTAINS(LCASE(?text), "report"))
}
LIMIT 20`,

  "Files under several names": `SELECT ?file (GROUP_CONCAT(?key; separator=", ") AS ?keys) WHERE {
  ?object qm:content ?file ;
    qm:key ?key .
}
GROUP BY ?file
HAVING (COUNT(?object) > 1)
LIMIT 100`,

  "Which properties are there?": `SELECT ?property (COUNT(*) AS ?uses) WHERE {
  ?subject ?property ?value .
}
GROUP BY ?property
ORDER BY DESC(?uses)`,
}).map(([title, body]) => ({ title, query: withPrefixes(body) }));
