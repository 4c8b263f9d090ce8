// The classes and properties that a language model may use, read from RDFS, OWL or schema.org's style.
import { readFile } from "node:fs/promises";
import { Parser, Store, type Term } from "n3";
import { messageOf } from "../../errors.js";
import { rdf, rdfs, schema, skos, xsd } from "../../rdf/vocabulary.js";
import { localName, tidyName } from "../entities/entity.js";
import { decode } from "../text/decode.js";

export interface Described {
  iri: string;
  /** What the model calls it: its label, made unique. */
  name: string;
  comment?: string;
}

export interface Class extends Described {
  /** Itself, and every class above it. */
  kinds: Set<string>;
}

export interface Property extends Described {
  /** The classes that its subject, and its object, may have. */
  subjects: Class[];
  objects: Class[];
  /** Set if its object may be a literal: the datatypes to try, in order. */
  datatypes?: string[];
}

export interface Ontology {
  classes: Class[];
  properties: Property[];
}

/** What the model gives as the class of an object that is a literal. */
export const LITERAL = "literal";

/** OpenAI takes 1,000 enum values in a schema, where each class is listed twice. */
const MAX_TERMS = 300;

const owl = (name: string) => `http://www.w3.org/2002/07/owl#${name}`;
const schemas = (name: string) => [schema(name), `http://schema.org/${name}`];

const ANYTHING = [owl("Thing"), rdfs("Resource"), ...schemas("Thing")];
const DATATYPES = new Map([
  ...[rdfs("Literal"), rdf("langString"), rdf("PlainLiteral")].map((iri) => [iri, xsd("string")] as const),
  ...Object.entries({
    ...{ Text: "string", URL: "anyURI", Boolean: "boolean", Date: "date", DateTime: "dateTime" },
    ...{ Time: "time", Number: "decimal", Float: "decimal", Integer: "integer" },
  }).flatMap(([name, type]) => schemas(name).map((iri) => [iri, xsd(type)] as const)),
]);
const datatypeOf = (iri: string) => (iri.startsWith(xsd("")) ? iri : DATATYPES.get(iri));

async function readGraph(paths: string[]): Promise<Store> {
  const store = new Store();
  for (const path of paths) {
    try {
      store.addQuads(new Parser({ baseIRI: "urn:quadmill:ontology" }).parse(decode(await readFile(path))));
    } catch (cause) {
      throw new Error(`cannot read the ontology ${path} as Turtle: ${messageOf(cause)}`, { cause });
    }
  }
  return store;
}

export async function readOntology(paths: string[]): Promise<Ontology> {
  const store = await readGraph(paths);
  const objects = (subject: Term | string, ...predicates: string[]) =>
    predicates.flatMap((predicate) => store.getObjects(subject, predicate, null));
  const iris = (terms: Term[]) =>
    terms.filter(({ termType }) => termType === "NamedNode").map(({ value }) => value);
  const ofType = (...types: string[]) =>
    iris(types.flatMap((type) => store.getSubjects(rdf("type"), type, null)));
  const lists = store.extractLists({ ignoreErrors: true });
  const members = (term: Term) =>
    objects(term, owl("unionOf")).flatMap(({ value }) => (lists[value] ?? []) as Term[]);
  const ends = (iri: string, end: "domain" | "range") =>
    iris(
      objects(iri, rdfs(end), ...schemas(`${end}Includes`)).flatMap((term) => [term, ...members(term)]),
    ).sort();

  const text = (iri: string, ...predicates: string[]) => {
    const all = objects(iri, ...predicates);
    const chosen = all.find((term) => "language" in term && /^(en\b|$)/.test(term.language)) ?? all[0];
    return chosen && tidyName(chosen.value);
  };
  const describe = (all: string[]): Described[] => {
    const taken = new Set([LITERAL]);
    return [...new Set(all)].sort().map((iri) => {
      const label = text(iri, rdfs("label"), skos("prefLabel")) || localName(iri);
      let name = label.replace(/["\\]/g, "'");
      for (let number = 2; taken.has(name); number++) name = `${name.replace(/ #\d+$/, "")} #${number}`;
      taken.add(name);
      return { iri, name, comment: text(iri, rdfs("comment"), skos("definition")) };
    });
  };

  const [ofThings, ofLiterals] = [ofType(owl("ObjectProperty")), ofType(owl("DatatypeProperty"))];
  const withEnds = [rdfs("domain"), rdfs("range")].flatMap((end) => iris(store.getSubjects(end, null, null)));
  const declared = describe([...ofThings, ...ofLiterals, ...ofType(rdf("Property")), ...withEnds]);
  const named = [
    ...ofType(owl("Class"), rdfs("Class")),
    ...iris(store.getSubjects(rdfs("subClassOf"), null, null)),
    ...declared.flatMap(({ iri }) => [...ends(iri, "domain"), ...ends(iri, "range")]),
  ];
  const classes = describe(named.filter((iri) => !datatypeOf(iri))).map((described) => {
    const kinds = new Set([described.iri]);
    for (const kind of kinds) for (const above of iris(objects(kind, rdfs("subClassOf")))) kinds.add(above);
    return { ...described, kinds };
  });
  for (const [what, { length }] of Object.entries({ properties: declared, classes })) {
    if (length === 0) throw new Error(`the ontology ${paths.join(", ")} declares no ${what}`);
    if (length > MAX_TERMS)
      throw new Error(
        `the ontology has ${length} ${what}, and a prompt takes ${MAX_TERMS}. Give a file with those that matter.`,
      );
  }

  const within = (bounds: string[]) =>
    bounds.length === 0 || bounds.some((iri) => ANYTHING.includes(iri))
      ? classes
      : classes.filter(({ kinds }) => bounds.some((iri) => kinds.has(iri)));
  const properties = declared.map((described): Property => {
    const range = ends(described.iri, "range");
    const datatypes = range.flatMap((iri) => datatypeOf(iri) ?? []);
    const onlyLiterals = ofLiterals.includes(described.iri);
    const open = onlyLiterals || (range.length === 0 && !ofThings.includes(described.iri));
    // Any text is a string, so that is tried last.
    datatypes.sort((a, b) => Number(a === xsd("string")) - Number(b === xsd("string")));
    return {
      ...described,
      subjects: within(ends(described.iri, "domain")),
      objects: onlyLiterals ? [] : within(range),
      datatypes: datatypes.length > 0 ? datatypes : open ? [xsd("string")] : undefined,
    };
  });
  return { classes, properties };
}
