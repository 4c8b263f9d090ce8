import type { Quad } from "@rdfjs/types";
import { DataFactory } from "n3";
import { qm, rdf, schema, xsd } from "../../../rdf/vocabulary.js";
import type { Chunk } from "../../chunk/value.js";
import { entityIri } from "../entity.js";
import { withoutOverlaps } from "../span.js";
import { findMoney, findPercentages } from "./amounts.js";
import { findDates } from "./dates.js";

const named = (iri: string) => DataFactory.namedNode(iri);
const typed = (literal: string, datatype: string) => DataFactory.literal(literal, named(datatype));
const state = (subject: string, predicate: string, object: Quad["object"]) =>
  DataFactory.quad(named(subject), named(predicate), object);

/** The dates, sums of money and percentages that each chunk gives. */
export function* valueQuads(chunks: Chunk[]): Generator<Quad> {
  for (const { iri, text } of chunks) {
    if (!/\d/.test(text)) continue;
    for (const found of withoutOverlaps([...findMoney(text), ...findPercentages(text), ...findDates(text)])) {
      if ("literal" in found) yield state(iri, qm("date"), typed(found.literal, found.datatype));
      else if (!("currency" in found)) yield state(iri, qm("percentage"), typed(found.value, xsd("decimal")));
      else {
        const label = `${found.currency as string} ${found.value}`;
        const amount = entityIri("MonetaryAmount", label);
        yield state(iri, qm("amount"), named(amount));
        yield state(amount, rdf("type"), named(schema("MonetaryAmount")));
        yield state(amount, schema("value"), typed(found.value, xsd("decimal")));
        yield state(amount, schema("currency"), DataFactory.literal(found.currency as string));
      }
    }
  }
}
