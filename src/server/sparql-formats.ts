// The formats that /sparql answers in. The first of each kind is its default.
const format = (type: string, name: string, ...aliases: string[]) => ({
  type,
  aliases,
  iri: `http://www.w3.org/ns/formats/${name}`,
});

export type Format = ReturnType<typeof format>;

export const RESULT_FORMATS = [
  format("application/sparql-results+json", "SPARQL_Results_JSON", "application/json"),
  format("application/sparql-results+xml", "SPARQL_Results_XML", "application/xml", "text/xml"),
  format("text/csv", "SPARQL_Results_CSV"),
  format("text/tab-separated-values", "SPARQL_Results_TSV"),
] as const;

export const GRAPH_FORMATS = [
  format("text/turtle", "Turtle", "application/x-turtle", "application/turtle"),
  format("application/n-triples", "N-Triples"),
  format("application/rdf+xml", "RDF_XML"),
  format("application/ld+json", "JSON-LD"),
] as const;
