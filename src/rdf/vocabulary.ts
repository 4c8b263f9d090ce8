/** Declared for every query, and used when writing Turtle and TriG. */
export const PREFIXES = {
  doc: "http://ontology.naas.ai/abi/document/",
  qm: "urn:quadmill:ns#",
  schema: "https://schema.org/",
  prov: "http://www.w3.org/ns/prov#",
  dcterms: "http://purl.org/dc/terms/",
  rdf: "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
  rdfs: "http://www.w3.org/2000/01/rdf-schema#",
  skos: "http://www.w3.org/2004/02/skos/core#",
  xsd: "http://www.w3.org/2001/XMLSchema#",
  owl: "http://www.w3.org/2002/07/owl#",
  sh: "http://www.w3.org/ns/shacl#",
} as const;

const namespace = (base: string) => (name: string) => base + name;

export const doc = namespace(PREFIXES.doc);
export const qm = namespace(PREFIXES.qm);
export const schema = namespace(PREFIXES.schema);
export const prov = namespace(PREFIXES.prov);
export const dcterms = namespace(PREFIXES.dcterms);
export const rdf = namespace(PREFIXES.rdf);
export const rdfs = namespace(PREFIXES.rdfs);
export const skos = namespace(PREFIXES.skos);
export const xsd = namespace(PREFIXES.xsd);
export const owl = namespace(PREFIXES.owl);
export const sh = namespace(PREFIXES.sh);
