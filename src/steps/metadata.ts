import type { Literal, Quad } from "@rdfjs/types";
import { DataFactory } from "n3";
import { z } from "zod";
import { defineStep } from "../pipeline/define/step.js";
import { dcterms, qm, schema, xsd } from "../rdf/vocabulary.js";
import { type DocumentMetadata, textInput } from "./text/value.js";

const typed = (value: string, type: string) => DataFactory.literal(value, DataFactory.namedNode(xsd(type)));

/** A date is as precise as the document made it. */
const DATE_TYPES: Record<number, string> = { 4: "gYear", 7: "gYearMonth", 10: "date" };
const date = (value: string) => typed(value, DATE_TYPES[value.length] ?? "dateTime");

const integer = (value: string) => typed(value, "integer");

const PROPERTIES: [field: keyof DocumentMetadata, predicate: string, literal?: (value: string) => Literal][] =
  [
    ["title", dcterms("title")],
    ["creators", dcterms("creator")],
    ["description", dcterms("description")],
    ["subjects", dcterms("subject")],
    ["created", dcterms("created"), date],
    ["modified", dcterms("modified"), date],
    ["language", dcterms("language")],
    ["pageCount", dcterms("extent"), integer],
    ["sender", schema("sender")],
    ["recipients", schema("recipient")],
  ];

export default defineStep<Record<string, never>, DocumentMetadata>({
  type: "metadata",
  version: "1",
  params: z.strictObject({}),
  takes: ["text"],
  gives: "metadata",

  run({ file, inputs }) {
    const text = textInput(inputs);
    if (!text) return;
    const quads: Quad[] = [];
    const state = (predicate: string, object: Literal) =>
      quads.push(DataFactory.quad(DataFactory.namedNode(file.iri), DataFactory.namedNode(predicate), object));

    for (const [field, predicate, literal = (value: string) => DataFactory.literal(value)] of PROPERTIES) {
      for (const value of [text.metadata[field] ?? []].flat()) state(predicate, literal(String(value)));
    }
    for (const { attachment, code } of text.unread ?? []) {
      state(qm("unreadAttachment"), DataFactory.literal(`${attachment} (${code})`));
    }
    return { value: text.metadata, quads };
  },
});
