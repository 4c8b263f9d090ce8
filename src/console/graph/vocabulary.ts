// The graph's terms, and plain words for them.

/** The daemon declares these for every query. */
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
};

/** Such as doc:File. An IRI of another vocabulary stays whole. */
export function compact(iri: string): string {
  const found = Object.entries(PREFIXES).find(([, base]) => iri.startsWith(base));
  return found ? `${found[0]}:${iri.slice(found[1].length)}` : iri;
}

/** Where a term's own name would puzzle a reader. */
const WORDS = new Map(
  Object.entries({
    "doc:Chunk": "passage",
    "doc:chunk_index": "place in the file",
    "doc:content": "text",
    "doc:file_size_bytes": "size",
    "doc:isChunkOf": "is a passage of",
    "doc:mime_type": "media type",
    "doc:modified_time": "last written",
    "doc:name": "file name",
    "doc:sha256": "SHA-256",
    "dcterms:creator": "author",
    "dcterms:extent": "pages",
    "qm:chunk": "passage",
    "qm:needsOcr": "needs OCR",
    "qm:related": "is related to",
    "qm:partnerOf": "is a partner of",
    "qm:competitorOf": "competes with",
    "schema:birthDate": "was born on",
    "schema:deathDate": "died on",
    "schema:children": "has the child",
    "schema:sibling": "is a sibling of",
    "schema:nationality": "is a national of",
    "rdf:type": "kind",
    "rdfs:label": "name",
    "schema:founder": "was founded by",
    "schema:foundingDate": "was founded in",
    "schema:location": "is located in",
    "schema:parentOrganization": "belongs to",
    "schema:birthPlace": "was born in",
    "schema:deathPlace": "died in",
    "schema:homeLocation": "lives in",
    "schema:memberOf": "is a member of",
    "schema:alumniOf": "studied at",
    "schema:spouse": "is married to",
    "schema:containedInPlace": "lies in",
    "owl:sameAs": "is the same as",
    "skos:prefLabel": "preferred name",
    "skos:altLabel": "also called",
  }),
);

/** The last part of an IRI, which is the best name that something unnamed has. */
export function tail(iri: string): string {
  const last = iri.split(/[/#:]/).findLast(Boolean) ?? iri;
  try {
    return decodeURIComponent(last);
  } catch {
    return last;
  }
}

/** The hash of the file that an IRI names, or names a part of. */
export const hashIn = (iri: string) => /^urn:(?:sha256|quadmill:genid):([0-9a-f]{64})\b/.exec(iri)?.[1];

/** A class or a property in words: schema:worksFor is "works for". `label` is what the graph calls it. */
export function inWords(iri: string, label?: string): string {
  const known = WORDS.get(compact(iri));
  // Some vocabularies label a term with the end of its IRI.
  if (known || (label && label !== tail(iri))) return known ?? label!;
  return tail(iri)
    .replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2")
    .replaceAll("_", " ")
    .replace(/\p{Lu}(?=\p{Ll})/gu, (letter) => letter.toLowerCase());
}

/** Decides a resource's colour and icon. */
export type Look = "person" | "organization" | "place" | "file" | "passage" | "thing";

const LOOKS = new Map<string, Look>([
  ["schema:Person", "person"],
  ["schema:Organization", "organization"],
  ["schema:Place", "place"],
  ["doc:File", "file"],
  ["doc:Chunk", "passage"],
]);

export const lookOf = (types: string[]): Look =>
  types.map((type) => LOOKS.get(compact(type))).find(Boolean) ?? "thing";
