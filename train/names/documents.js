// The gold files as documents: { source, part, text, names: [{ start, end, kind }], partial }.
import { readFileSync } from "node:fs";
import { join } from "node:path";

const KINDS = { PER: "Person", ORG: "Organization", LOC: "Place", MISC: "Other" };
const PRESIDIO = { PERSON: "Person", ORGANIZATION: "Organization", GPE: "Place", NRP: "Other" };
/** The classes of a KnowledgeNet property's subject and object, where the property tells. */
const ENDS = {
  CEO: ["ORG", "PER"],
  CHILD_OF: ["PER", "PER"],
  DATE_FOUNDED: ["ORG"],
  DATE_OF_BIRTH: ["PER"],
  DATE_OF_DEATH: ["PER"],
  EDUCATED_AT: ["PER", "ORG"],
  EMPLOYEE_OR_MEMBER_OF: ["PER", "ORG"],
  FOUNDED_BY: ["ORG"],
  HEADQUARTERS: ["ORG", "LOC"],
  NATIONALITY: ["PER"],
  PLACE_OF_BIRTH: ["PER", "LOC"],
  PLACE_OF_RESIDENCE: ["PER", "LOC"],
  POLITICAL_AFFILIATION: ["PER"],
  SPOUSE: ["PER", "PER"],
  SUBSIDIARY_OF: ["ORG", "ORG"],
};

/** Such as "it" and "The company". */
const NO_NAME = /^(?:Its?|They|Their|We|Our|(?:The|This|Its|Both) \P{Lu}*|\P{Lu}*)$/u;

/** A fifth of the documents is for the scores alone. Choices are made on another fifth. */
export const partOf = (number) => ["test", "tuning"][number % 5] ?? "training";

const readLines = (data, name) =>
  readFileSync(join(data, name), "utf8")
    .split("\n")
    .filter((line) => line.trim())
    .map((line) => JSON.parse(line));

const namesOf = (entities, kinds) =>
  entities
    .filter(({ label }) => label in kinds)
    .map(({ start, end, label }) => ({ start, end, kind: kinds[label] }));

/** The sentences of each document, a paragraph each. */
function joined(source, records) {
  const documents = new Map();
  for (const { doc, text, entities } of records) {
    if (!documents.has(doc))
      documents.set(doc, { source, part: partOf(documents.size), text: "", names: [] });
    const document = documents.get(doc);
    const offset = document.text.length + (document.text ? 2 : 0);
    for (const name of namesOf(entities, KINDS))
      document.names.push({ ...name, start: offset + name.start, end: offset + name.end });
    document.text += (document.text ? "\n\n" : "") + text;
  }
  return [...documents.values()];
}

/** "Portland, Oregon" is two places. */
const splitPlaces = (text, names) =>
  names.flatMap((name) =>
    name.kind === "Place"
      ? Array.from(text.slice(name.start, name.end).matchAll(/[^,\s][^,]*/g), ({ 0: part, index }) => ({
          ...name,
          start: name.start + index,
          end: name.start + index + part.length,
        }))
      : [name],
  );

export const SOURCES = {
  ewt: (data) => joined("ewt", readLines(data, "ner-ewt.jsonl")),
  wikigold: (data) => joined("wikigold", readLines(data, "ner-wikigold.jsonl")),
  redocred: (data) =>
    readLines(data, "rel-redocred.jsonl").map(({ text, entities }, index) => {
      const all = entities.flatMap(({ type, mentions }) =>
        mentions.map(([start, end]) => ({ start, end, label: type })),
      );
      const names = [
        ...new Map(namesOf(all, KINDS).map((name) => [`${name.start} ${name.end}`, name])).values(),
      ];
      return { source: "redocred", part: partOf(index), text, names };
    }),
  // Personal data is scored on the odd-numbered templates.
  presidio: (data) =>
    readLines(data, "pii-presidio.jsonl").map(({ template, text, entities }) => ({
      ...{
        source: "presidio",
        part: template % 2 === 1 ? "test" : "training",
        text,
        names: namesOf(entities, PRESIDIO),
      },
      open: entities.filter(({ label }) => label === "STREET_ADDRESS"),
    })),
  // These two mark only the ends of their facts.
  core: (data) =>
    readLines(data, "rel-core.jsonl").map(({ text, relation, subject, object }, index) => {
      const sure =
        /^(?:acquired_by|subsidiary_of|merged_with|competitor_of|collaboration|client_of|traded_on|regulated_by)$/.test(
          relation,
        );
      const ends = sure ? [subject, object] : relation === "shareholder_of" ? [object] : [];
      const names = ends.map((end) => ({ ...end, kind: "Organization" }));
      if (relation === "product_or_service_of")
        names.push({ ...subject, kind: "Other" }, { ...object, kind: "Organization" });
      return {
        source: "core",
        part: partOf(index),
        text,
        names: names.filter(({ start, end }) => !NO_NAME.test(text.slice(start, end))),
        partial: true,
      };
    }),
  knowledgenet: (data) =>
    readLines(data, "rel-knowledgenet.jsonl").map(({ doc, text, facts }) => {
      const ends = facts.flatMap(({ property, subject, object }) =>
        [subject, object].map((end, index) => ({ ...end, label: ENDS[property]?.[index] })),
      );
      const names = [...new Map(namesOf(ends, KINDS).map((name) => [name.start, name])).values()];
      return {
        source: "knowledgenet",
        part: partOf(doc),
        text,
        names: splitPlaces(text, names),
        partial: true,
      };
    }),
};
