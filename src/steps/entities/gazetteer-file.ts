// Reads a gazetteer: SKOS in Turtle, N-Triples or RDF/XML, or a table.
import { readFile } from "node:fs/promises";
import { extname } from "node:path";
import { Readable } from "node:stream";
import type { Quad } from "@rdfjs/types";
import { Parser } from "n3";
import Papa from "papaparse";
import { messageOf } from "../../errors.js";
import { iriProblem } from "../../rdf/iri-check.js";
import { PREFIXES, rdf, rdfs, schema, skos } from "../../rdf/vocabulary.js";
import { decode } from "../text/decode.js";
import { tidyName } from "./entity.js";
import { expandIri } from "./iri-param.js";
import { NAME_KINDS } from "./span.js";
import type { Entity } from "./value.js";

export interface Entry {
  entity: Entity;
  preferred: string[];
  others: string[];
}

function checkedIri(iri: string, where: string): string {
  const problem = iriProblem(iri);
  if (problem) throw new Error(`${where}${JSON.stringify(iri)} is not an IRI: ${problem}`);
  return iri;
}

function fromTable(text: string): Entry[] {
  const { data, errors } = Papa.parse<string[]>(text.replace(/\r\n?/g, "\n").replace(/^\s*(sep=.\n)?/, ""), {
    // Take the delimiter from the header. The labels below it may contain commas and bars that are not delimiters.
    delimiter: (all) => /[,;\t]/.exec(all)?.[0] ?? ",",
  });
  if (errors[0]) throw new Error(`row ${(errors[0].row ?? 0) + 1}: ${errors[0].message}`);
  const header = (data[0] ?? []).map((name) => name.toLowerCase().replace(/[\s_-]/g, ""));
  const column = (...names: string[]) => header.findIndex((name) => names.includes(name));
  const columns = [
    column("iri", "uri"),
    column("label", "preflabel", "name"),
    column("altlabels", "altlabel", "aliases", "synonyms"),
    column("class", "type"),
  ];
  if (columns.slice(0, 2).includes(-1)) {
    throw new Error(
      'its first row must name the columns "iri" and "label", and may name "alt_labels" and "class"',
    );
  }
  return data.flatMap((row, index) => {
    if (index === 0 || row.every((cell) => cell.trim() === "")) return [];
    const where = `row ${index + 1}: `;
    if (row.slice(header.length).some((cell) => cell.trim())) {
      throw new Error(
        `${where}it has more cells than the first row; put quotes around a label that has a comma`,
      );
    }
    const [iri = "", label = "", others = "", type = ""] = columns.map((at) => row[at]?.trim());
    if (!label) throw new Error(`${where}it has no label`);
    const builtIn = NAME_KINDS.find((kind) => kind.toLowerCase() === type.toLowerCase());
    const entity: Entity = { iri: checkedIri(iri, where), label: tidyName(label) };
    if (type) entity.class = builtIn ? schema(builtIn) : checkedIri(expandIri(type), where);
    return [{ entity, preferred: [label], others: others.split("|").filter((other) => other.trim()) }];
  });
}

function fromQuads(quads: Quad[]): Entry[] {
  const bySubject = new Map<string, Quad[]>();
  for (const quad of quads) {
    if (quad.subject.termType !== "NamedNode") continue;
    bySubject.set(quad.subject.value, [...(bySubject.get(quad.subject.value) ?? []), quad]);
  }
  return [...bySubject].flatMap(([iri, about]) => {
    // An English label, or one in no language, stands for the entity if there is one.
    const foreign = ({ object }: Quad) => Number("language" in object && !/^(en\b|$)/.test(object.language));
    const values = (...predicates: string[]) =>
      about
        .filter(
          ({ predicate, object }) => predicates.includes(predicate.value) && object.termType !== "BlankNode",
        )
        .sort((a, b) => foreign(a) - foreign(b))
        .map(({ object }) => object.value);
    const types = values(rdf("type"));
    const preferred = [...values(skos("prefLabel")), ...values(rdfs("label"))];
    const others = values(skos("altLabel"), skos("hiddenLabel"));
    const label = preferred[0] ?? others[0];
    // Schemes, collections, classes and properties have labels too.
    const isVocabulary = (type: string) =>
      /^http:\/\/www\.w3\.org\/.*(Scheme|Collection|Ontology|Class|Property)$/.test(type);
    if (!label || (types.some(isVocabulary) && !types.includes(skos("Concept")))) return [];
    const own = types.filter((type) => !type.startsWith(PREFIXES.skos)).sort();
    const type = own.find((one) => NAME_KINDS.map(schema).includes(one)) ?? own[0] ?? types[0];
    return [{ entity: { iri: checkedIri(iri, ""), label, class: type }, preferred, others }];
  });
}

async function parse(text: string, extension: string): Promise<Entry[]> {
  if ([".csv", ".tsv"].includes(extension)) return fromTable(text);
  if ([".ttl", ".nt", ".trig", ".nq"].includes(extension)) return fromQuads(new Parser().parse(text));
  if (![".rdf", ".xml", ".owl"].includes(extension)) {
    throw new Error("its name must end in .csv or .tsv, or for SKOS in .ttl, .nt or .rdf");
  }
  const { RdfXmlParser } = await import("rdfxml-streaming-parser");
  const quads: Quad[] = [];
  for await (const quad of Readable.from([text]).pipe(new RdfXmlParser())) quads.push(quad as Quad);
  return fromQuads(quads);
}

export async function readGazetteer(path: string): Promise<Entry[]> {
  try {
    const entries = await parse(decode(await readFile(path)), extname(path).toLowerCase());
    if (entries.length === 0) throw new Error("it has nothing with a label");
    return entries;
  } catch (cause) {
    throw new Error(`the gazetteer ${path}: ${messageOf(cause)}`, { cause });
  }
}
