// What to call a resource, so that nobody has to read an IRI.
import { languageRank } from "./language.js";
import { type List, loadLists } from "./lists.js";
import { hasProperty, type Said, saidOf, valuesOf } from "./sparql.js";
import { compact, hashIn, inWords, type Look, lookOf, tail } from "./vocabulary.js";

export interface Thing {
  iri: string;
  name: string;
  /** Every name that the graph gives it. */
  names: string[];
  /** How it reads as a class or a property. */
  words: string;
  look: Look;
  types: string[];
  /** Its types, in words. */
  kinds: string[];
  /** Set if it is an RDF list. */
  list?: List;
}

export type Things = (iri: string) => Thing;

/** Properties that name a thing, best first. A file is shown by its file name, which is how its owner knows it. */
export const NAMING = [
  "doc:name",
  "skos:prefLabel",
  "schema:name",
  "<http://schema.org/name>",
  "<http://xmlns.com/foaf/0.1/name>",
  "rdfs:label",
  "<http://www.w3.org/2006/vcard/ns#fn>",
  "dcterms:title",
  "<http://purl.org/dc/elements/1.1/title>",
];

/** Whether ?p may give a name. Where none of NAMING does, a column or property such as "full name" will do. */
export const MAY_NAME = `(?p IN (${NAMING.join(", ")}) || REGEX(STR(?p), "(name|title|label)$", "i"))`;

const LAST_RESORTS = ["qm:spelling", "qm:key", "qm:evidence"];
const PARTS = ["rdf:type", "rdf:first", "doc:isChunkOf", "doc:chunk_index", "skos:altLabel"];
const WANTED = hasProperty([...NAMING, ...LAST_RESORTS, ...PARTS]);

/** In the reader's language, by the best property. */
function givenNames(said: Said[]): string[] {
  const rank = ({ property, language }: Said) =>
    property === "doc:name" ? -1 : languageRank(language) * NAMING.length + NAMING.indexOf(property);
  const names = said.filter(({ property, value }) => NAMING.includes(property) && value.trim());
  return names.sort((a, b) => rank(a) - rank(b)).map(({ value }) => value);
}

function likelyName(said: Said[]): string | undefined {
  const under = (words: RegExp) =>
    said.find(({ property }) => words.test(inWords(property.replace(/>$/, "")).toLowerCase()))?.value;
  const parts = [under(/^(first|given) ?name$/), under(/^(last|family|sur) ?name$/)].filter(Boolean);
  return under(/^(full ?)?name$/) ?? (parts.join(" ") || (under(/^(title|label)$/) ?? said[0]?.value));
}

/** Wikidata gives its labels to another IRI than the one that facts use. */
const labelled = (iri: string) => iri.replace(/^(http:\/\/www\.wikidata\.org\/)prop\/direct\//, "$1entity/");

/** The file that a passage or an unnamed node is in. */
const fileOf = (iri: string) => hashIn(iri) && `urn:sha256:${hashIn(iri)}`;

export async function loadThings(iris: string[], signal: AbortSignal): Promise<Things> {
  const first = await saidOf([...iris, ...iris.map(labelled)], WANTED, signal);
  const heads = [...new Set(iris)].filter((iri) => valuesOf(first(iri), "rdf:first").length > 0);
  const lists = await loadLists(heads, signal);
  const items = [...lists.values()].flatMap((list) => list.items.filter(({ type }) => type === "uri"));
  const shown = [...iris, ...items.map(({ value }) => value)];
  const related = shown.flatMap((iri) => [
    ...valuesOf(first(iri), "rdf:type").filter((type) => compact(type) === type),
    ...valuesOf(first(iri), "doc:isChunkOf"),
    fileOf(iri) ?? iri,
    iri,
  ]);
  const known = new Set(iris);
  const unnamed = shown.filter((iri) => compact(iri) === iri && givenNames(first(iri)).length === 0);
  const [second, likely] = await Promise.all([
    saidOf(
      related.filter((iri) => !known.has(iri)),
      WANTED,
      signal,
    ),
    saidOf(unnamed, `isLiteral(?o) && ${MAY_NAME}`, signal),
  ]);
  const said = (iri: string) => [iri, labelled(iri)].flatMap((one) => [...first(one), ...second(one)]);
  const wordsFor = (iri: string) => inWords(iri, givenNames(said(iri))[0]);

  function nameOf(iri: string, given: string | undefined, kind: string | undefined): string {
    const own = said(iri);
    const [file] = valuesOf(own, "doc:isChunkOf");
    const [fileName = "a file"] = valuesOf(said(file ?? fileOf(iri) ?? iri), "doc:name");
    if (file) return `Passage ${Number(valuesOf(own, "doc:chunk_index")[0] ?? 0) + 1} of ${fileName}`;
    const name =
      given ?? LAST_RESORTS.flatMap((property) => valuesOf(own, property))[0] ?? likelyName(likely(iri));
    if (name?.trim()) return name;
    if (iri.startsWith("urn:quadmill:genid:"))
      return `Unnamed ${valuesOf(own, "rdf:first").length > 0 ? "list" : (kind ?? "record")} in ${fileName}`;
    const relative = /^quadmill:\/\/file\/\w+\/#?(.+)/.exec(iri)?.[1];
    if (relative) return relative;
    // The end of a web address or of a hash says too little.
    return compact(iri) !== iri || iri.startsWith("urn:quadmill:entity:") ? tail(iri) : iri;
  }

  return (iri) => {
    const types = [...new Set(valuesOf(said(iri), "rdf:type"))];
    const [kinds, given] = [types.map(wordsFor), givenNames(said(iri))];
    return {
      iri,
      name: nameOf(iri, given[0], kinds[0]),
      names: [...new Set([...given, ...valuesOf(said(iri), "skos:altLabel")])],
      words: wordsFor(iri),
      look: lookOf(types),
      types,
      kinds,
      list: lists.get(iri),
    };
  };
}
