// Expanded JSON-LD to quads (JSON-LD 1.1 API, section 8). The library's own takes quadratic time in the values
// of one property, rounds long integers, and drops in silence any statement whose IRI has a space.
import type { BlankNode, Literal, NamedNode, Quad, Quad_Graph } from "@rdfjs/types";
import { DataFactory } from "n3";
import { FreshNode } from "../../pipeline/define/many-quads.js";
import { canonicalJson } from "../../pipeline/hash.js";
import { iriProblem } from "../../rdf/iri-check.js";
import { rdf, xsd } from "../../rdf/vocabulary.js";
import { NUMBER_MARK } from "./records.js";

export interface Expanded {
  "@id"?: string;
  "@type"?: string | string[];
  "@value"?: unknown;
  "@language"?: string;
  "@list"?: Expanded[];
  "@graph"?: Expanded[];
  "@included"?: Expanded[];
  "@reverse"?: Record<string, Expanded[]>;
}

type Resource = NamedNode | BlankNode;

const named = (iri: string) => DataFactory.namedNode(iri);
const [TYPE, FIRST, REST, NIL] = [
  named(rdf("type")),
  named(rdf("first")),
  named(rdf("rest")),
  named(rdf("nil")),
];

/** What may not stand in an IRI is percent-encoded. */
function iriOf(text: string): NamedNode {
  if (iriProblem(text) === undefined) return named(text);
  const iri = text.replaceAll(NUMBER_MARK, "").toWellFormed();
  return named(iri.replace(/[\p{Cc} "<>\\^`{|}[\]]|%(?![\da-f]{2})|#(?<=#.*#)/giu, encodeURIComponent));
}

const resourceOf = (id: string | undefined): Resource =>
  id === undefined ? new FreshNode() : id.startsWith("_:") ? DataFactory.blankNode(id) : iriOf(id);

const DECIMAL = new Intl.NumberFormat("en-US", { useGrouping: false, maximumSignificantDigits: 21 });

function literalOf({ "@value": value, "@type": types, "@language": language }: Expanded): Literal {
  const type = types as string | undefined;
  const typed = (text: string, fallback: string) => DataFactory.literal(text, iriOf(type ?? xsd(fallback)));
  if (type === "@json") {
    const json = canonicalJson(value);
    return DataFactory.literal(json.replace(/"\\udfff(-?\d[\d.eE+-]*)"/g, "$1"), named(rdf("JSON")));
  }
  if (typeof value === "boolean") return typed(String(value), "boolean");
  if (typeof value === "number") {
    // The specification would write "1.5E0", which is no decimal.
    const text = type === xsd("decimal") ? DECIMAL.format(value) : String(value).replace("Infinity", "INF");
    return typed(text, Number.isInteger(value) && Math.abs(value) < 1e21 ? "integer" : "double");
  }
  const text = value as string;
  if (!text.startsWith(NUMBER_MARK))
    return DataFactory.literal(text, type === undefined ? language : iriOf(type));
  const digits = text.slice(1);
  // Only in a database's row is any number but an integer marked.
  if (!/\d[eE]/.test(digits)) return typed(digits, digits.includes(".") ? "decimal" : "integer");
  return typed(
    type === xsd("decimal") ? DECIMAL.format(Number(digits)) : digits.replace(/e0$/, ""),
    "double",
  );
}

export function* quadsOf(nodes: Expanded[]): Iterable<Quad> {
  const pending: [node: Expanded, subject: Resource, graph: Quad_Graph][] = [];
  const termOf = (item: Expanded, graph: Quad_Graph) => {
    if ("@value" in item) return literalOf(item);
    if (item["@list"]?.length === 0) return NIL;
    const subject = resourceOf(item["@id"]);
    pending.push([item, subject, graph]);
    return subject;
  };

  for (const node of nodes) termOf(node, DataFactory.defaultGraph());
  for (let next = pending.pop(); next; next = pending.pop()) {
    const [node, subject, graph] = next;
    let cell = subject;
    for (const [index, item] of node["@list"]?.entries() ?? []) {
      const rest = index + 1 === node["@list"]?.length ? NIL : new FreshNode();
      yield DataFactory.quad(cell, FIRST, termOf(item, graph), graph);
      yield DataFactory.quad(cell, REST, rest, graph);
      cell = rest;
    }
    for (const type of [node["@type"] ?? []].flat())
      yield DataFactory.quad(subject, TYPE, resourceOf(type), graph);
    for (const item of node["@graph"] ?? []) termOf(item, subject);
    for (const item of node["@included"] ?? []) termOf(item, graph);
    for (const [predicate, item] of valuesOf(node))
      yield DataFactory.quad(subject, predicate, termOf(item, graph), graph);
    for (const [predicate, item] of valuesOf(node["@reverse"] ?? {})) {
      yield DataFactory.quad(termOf(item, graph) as Resource, predicate, subject, graph);
    }
  }
}

function* valuesOf(node: object): Iterable<[NamedNode, Expanded]> {
  for (const [key, items] of Object.entries(node)) {
    if (key.startsWith("@") || key.startsWith("_:")) continue;
    const predicate = iriOf(key);
    for (const item of items as Expanded[]) yield [predicate, item];
  }
}
