// What to call a resource, so that nobody has to read an IRI.
import { properties } from "./sparql.js";
import { compact, type Look, lookOf, tail } from "./vocabulary.js";

export interface Thing {
  iri: string;
  name: string;
  look: Look;
  types: string[];
}

export type Things = (iri: string) => Thing;

/** Properties that name a thing, best first. A file is shown by its file name, which is how its owner knows it. */
export const NAMING = ["skos:prefLabel", "schema:name", "rdfs:label", "doc:name", "dcterms:title"];

const PARTS = ["rdf:type", "qm:spelling", "qm:key", "qm:evidence", "doc:isChunkOf", "doc:chunk_index"];

export async function loadThings(iris: string[], signal: AbortSignal): Promise<Things> {
  const of = await properties(iris, [...NAMING, ...PARTS], signal);
  const files = iris.flatMap((iri) => of(iri, "doc:isChunkOf"));
  const ofFile = await properties(files, ["doc:name"], signal);

  function nameOf(iri: string): string {
    const [file] = of(iri, "doc:isChunkOf");
    if (file) {
      const place = Number(of(iri, "doc:chunk_index")[0] ?? 0) + 1;
      return `Passage ${place} of ${ofFile(file, "doc:name")[0] ?? "a file"}`;
    }
    const given = [...NAMING, "qm:spelling", "qm:key", "qm:evidence"].flatMap((property) =>
      of(iri, property),
    );
    const name = given.find((text) => text.trim());
    // The end of a web address or of a hash says too little.
    return name ?? (compact(iri) !== iri || iri.startsWith("urn:quadmill:entity:") ? tail(iri) : iri);
  }

  return (iri) => {
    const types = of(iri, "rdf:type");
    return { iri, name: nameOf(iri), look: lookOf(types), types };
  };
}
