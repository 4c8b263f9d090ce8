// IRIs, literals and variables.
import { failOnHabit, nearest, unexpected } from "./habits.js";
import type { Reader } from "./reader.js";
import { shown, type Token } from "./tokens.js";

/** Prefixes that are not built in, and that other people's queries often take for granted. */
const WELL_KNOWN = new Map([
  ["foaf", "http://xmlns.com/foaf/0.1/"],
  ["dc", "http://purl.org/dc/elements/1.1/"],
  ["dct", "http://purl.org/dc/terms/"],
  ["dcat", "http://www.w3.org/ns/dcat#"],
  ["org", "http://www.w3.org/ns/org#"],
  ["geo", "http://www.opengis.net/ont/geosparql#"],
  ["wd", "http://www.wikidata.org/entity/"],
  ["wdt", "http://www.wikidata.org/prop/direct/"],
  ["dbo", "http://dbpedia.org/ontology/"],
  ["dbr", "http://dbpedia.org/resource/"],
]);

export const isBlankNode = ({ text }: Token): boolean => text.startsWith("_:");

export function takeIri(reader: Reader): boolean {
  const { token } = reader;
  if (!reader.isKind("iri", "name") || isBlankNode(token)) return false;
  const [prefix = ""] = token.text.split(":");
  if (token.kind === "name" && !reader.prefixes.has(prefix)) undeclared(reader, prefix);
  reader.next();
  return true;
}

function undeclared(reader: Reader, prefix: string): never {
  const { token } = reader;
  const [address] =
    /^(?:\w+:\/\/|urn:|mailto:)[^\s<>"{}]*[^\s<>"{}.,;)]/.exec(reader.text.slice(token.start)) ?? [];
  if (address)
    reader.fail(`an IRI needs angle brackets. Write <${address}>.`, {
      ...token,
      end: token.start + address.length,
    });
  const base = WELL_KNOWN.get(prefix);
  const meant = !base && nearest(prefix, [...reader.prefixes]);
  const known = reader.prefixes.has(prefix.toLowerCase()) ? prefix.toLowerCase() : meant;
  const line = `a first line: PREFIX ${prefix}: <${base ?? "its namespace"}>`;
  reader.fail(
    `the prefix "${prefix}:" is not declared. ${known ? `Write "${known}:", or add` : "Add"} ${line}`,
  );
}

export function takeLiteral(reader: Reader): boolean {
  if (reader.is("+", "-") && reader.following.kind === "number") reader.next();
  if (reader.isKind("number") || reader.is("TRUE", "FALSE")) return Boolean(reader.next());
  if (!reader.isKind("string")) return false;
  checkString(reader);
  reader.next();
  if (reader.isKind("language")) reader.next();
  else if (reader.take("^^") && !takeIri(reader)) unexpected(reader, "a datatype, such as xsd:date");
  return true;
}

function checkString(reader: Reader): void {
  const { token } = reader;
  const [quote] = /^(?:"""|'''|.)/.exec(token.text)!;
  const plain = token.text.replace(/\\[^]/g, "__");
  if (plain.length < quote.length * 2 || !plain.endsWith(quote)) {
    const cure = /[“”‘’]/.test(plain)
      ? `A curly quote does not end it: type a straight ${quote}`
      : `Add ${quote} at its end`;
    reader.fail(
      `this string is not closed. ${cure}${quote.length === 1 ? `, or use ${quote.repeat(3)} around several lines` : ""}.`,
    );
  }
  for (const { 0: escape, 1: bad, index } of token.text.matchAll(
    /\\(?:[tbnrf"'\\]|u[\da-fA-F]{4}|U[\da-fA-F]{8}|([^]))/gu,
  )) {
    const start = token.start + index;
    if (bad)
      reader.fail(`${escape.trim()} is not an escape in a string. Double the backslash: \\${escape.trim()}`, {
        ...token,
        start,
        end: start + escape.length,
      });
  }
}

export function variable(reader: Reader): Token {
  if (reader.isKind("variable")) return reader.next();
  failOnHabit(reader);
  if (reader.isKind("word")) reader.fail(`a variable starts with "?". Write ?${shown(reader.token)}.`);
  unexpected(reader, "a variable, such as ?name");
}

/** For a word where a term should be. */
export function bareWord(reader: Reader): never {
  failOnHabit(reader);
  const word = shown(reader.token);
  if (reader.previous.kind === "name" && reader.previous.text.endsWith(":"))
    reader.fail(`no space follows a prefix. Write ${shown(reader.previous)}${word}.`);
  if (word === "A") reader.fail('"a", which stands for rdf:type, must be in lower case.');
  reader.fail(
    `${word} alone means nothing. Write ?${word} for a variable, "${word}" for text, or prefix:${word} for an IRI.`,
  );
}
