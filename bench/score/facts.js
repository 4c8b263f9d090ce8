// The `facts` of Re-DocRED, from raw text. A name matches if it is any mention of the right entity.
import { findDates } from "../../dist/steps/entities/values/dates.js";
import { chunkAfter, measure, rowsThrough } from "./harness.js";

/** Training never sees these documents. */
export const isHeldOut = (number) => number % 5 === 0;

/** The properties that the data labels. Facts of the others are not judged. */
const LABELLED =
  `alumniOf birthDate birthPlace children deathDate deathPlace founder foundingDate homeLocation location
  memberOf parentOrganization sibling spouse worksFor`.split(/\s+/);
const SYMMETRIC = ["sibling", "spouse"];

const plain = (name) => name.toLowerCase().replace(/^the |[^\p{L}\p{N}]/gu, "");

/** `found` has triples of a label, a property's IRI, and a label or a literal. */
export function judgeFacts({ text, entities, facts }, found) {
  const names = entities.map(({ type, mentions }) =>
    mentions.map(([start, end]) => {
      const words = text.slice(start, end);
      return plain((type === "TIME" && findDates(words)[0]?.literal) || words);
    }),
  );
  const keyOf = (subject, property, object) =>
    [property, ...(SYMMETRIC.includes(property) ? [subject, object].sort() : [subject, object])].join(" ");
  const right = new Set(facts.map(({ subject, property, object }) => keyOf(subject, property, object)));
  const bearers = (name) => {
    const indexes = names.flatMap((own, index) => (own.includes(plain(name)) ? [index] : []));
    return indexes.length > 0 ? indexes : [plain(name)];
  };
  const keys = found.flatMap(([subject, iri, object]) => {
    const property = iri.replace(/.*[/#:]/, "");
    const readings = bearers(subject).flatMap((from) =>
      bearers(object).map((to) => keyOf(from, property, to)),
    );
    return LABELLED.includes(property) ? [readings.find((key) => right.has(key)) ?? readings[0]] : [];
  });
  return { found: new Set(keys), right };
}

/** Overall, and then by property. */
export function factsReport(judged) {
  const only = (keys, property) => new Set([...keys].filter((key) => key.startsWith(`${property} `)));
  const byProperty = LABELLED.map((property) => {
    const { precision, recall } = measure(
      judged.map(({ found, right }) => ({ found: only(found, property), right: only(right, property) })),
    );
    return `${property} ${precision.toFixed(0)}/${recall.toFixed(0)}`;
  });
  const { f1, precision, recall } = measure(judged);
  return `F1 ${f1.toFixed(1)} (precision ${precision.toFixed(1)}, recall ${recall.toFixed(1)}; ${byProperty.join(", ")})`;
}

export async function scoreFacts(records, entities, relations = {}) {
  const rows = await rowsThrough(
    [
      chunkAfter("text"),
      { id: "entities", type: "entities", after: ["chunk"], params: entities },
      { id: "relations", type: "relations", after: ["entities"], params: relations },
    ],
    records.map(({ text }) => text),
    `?fact qm:chunk ?chunk ; rdf:subject/rdfs:label ?subject ; rdf:predicate ?property ; rdf:object ?object .
     OPTIONAL { ?object rdfs:label ?label }`,
  );
  const judged = records.map((record, index) =>
    judgeFacts(
      record,
      rows[index].map(({ subject, property, label, object }) => [subject, property, label ?? object]),
    ),
  );
  return { ...measure(judged), report: factsReport(judged) };
}
