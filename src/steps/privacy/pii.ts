// A guard against personal data in a step's value and quads.
import { unescape } from "node:querystring";
import { defineGuard } from "../../pipeline/define/guard.js";
import { dcterms, PREFIXES, schema } from "../../rdf/vocabulary.js";
import { nameTraits } from "../entities/names/find.js";
import { peopleFields, textInput } from "../text/value.js";
import { type FindParams, findParams } from "./params.js";

/** Nearly every document names a place, a company or a date, so those count only when asked for. */
const IDENTIFYING = [
  "person",
  "email",
  "phone",
  "address",
  "card_number",
  "iban",
  "id_number",
  "ip_address",
] as const;

/** Hashes and vocabulary, in which a run of digits may pass for a number of any kind. */
const OURS = ["urn:sha256:", "urn:quadmill:genid:", ...Object.values(PREFIXES)];

const PEOPLE = [dcterms("creator"), schema("sender"), schema("recipient")];

function* stringsOf(value: unknown): Generator<string> {
  if (typeof value === "string" || Number.isInteger(value)) yield String(value);
  else if (Array.isArray(value)) for (const item of value) yield* stringsOf(item);
  else if (typeof value === "object" && value !== null) yield* stringsOf(Object.entries(value));
}

export default defineGuard<FindParams>({
  type: "pii",
  version: "2",
  params: findParams(IDENTIFYING),
  sensitive_inputs: true,
  ...nameTraits,

  async inspect({ value, quads, params, signal }) {
    const texts = new Set(stringsOf(value));
    const people = peopleFields(textInput({ value })?.metadata ?? {});
    for (const { subject, predicate, object, graph } of await quads()) {
      if (PEOPLE.includes(predicate.value) && object.termType === "Literal") people.push(object.value);
      for (const term of [subject, predicate, object, graph]) {
        texts.add(term.termType === "NamedNode" ? unescape(term.value) : term.value);
      }
    }
    const { findPersonalData } = await import("./find.js");
    const findings = await findPersonalData(
      [...texts].filter((text) => !(OURS.some((start) => text.startsWith(start)) && !/\s/.test(text))),
      people,
      params,
      signal,
    );

    const counts = new Map<string, number>();
    for (const { kind } of findings.flat()) counts.set(kind, (counts.get(kind) ?? 0) + 1);
    return [...counts].sort().map(([kind, count]) => `personal data of the kind ${kind} (${count})`);
  },
});
