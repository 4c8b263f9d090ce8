// Small graphs for the tests of lookup.

export const PREFIXES = `@prefix : <urn:x:> . @prefix qm: <urn:quadmill:ns#> . @prefix schema: <https://schema.org/> .
  @prefix rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
  @prefix skos: <http://www.w3.org/2004/02/skos/core#> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
  @prefix doc: <http://ontology.naas.ai/abi/document/> .\n`;

/** For the pipeline `knowledge`. */
export const NEWS = {
  "in/deal.txt": "Globex Corp acquired Initech Ltd.",
  "in/boss.txt": "Maria Lopez is the chief executive of Globex Corp. The harbour was calm.",
  "in/weather.txt": "The harbour was closed by fog.",
};

/** What `resolve` makes of a name, its acronym, and the name in a wrong class. */
export const MERGED = `${PREFIXES}
  <urn:quadmill:entity:Organization:world%20tea%20council> a schema:Organization ; skos:prefLabel "World Tea Council" ;
    rdfs:label "World Tea Council", "WTC" ; schema:location :kandy .
  :kandy rdfs:label "Kandy" .
  <urn:quadmill:entity:Organization:wtc> owl:sameAs <urn:quadmill:entity:Organization:world%20tea%20council> ;
    qm:spelling "WTC" ; qm:mergeReason "acronym" ; qm:mergedWith "World Tea Council" .
  <urn:quadmill:entity:Person:world%20tea%20council> owl:sameAs <urn:quadmill:entity:Organization:world%20tea%20council> ;
    qm:spelling "World Tea Council" ; qm:mergeReason "class" .`;
export const COUNCIL = "urn:quadmill:entity:Organization:world%20tea%20council";
