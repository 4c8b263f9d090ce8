// Exact triples, less case, spacing and punctuation. The gold data names things as Wikidata does, not as the
// sentence does, and leaves out many facts that its sentences state, so both figures are lower bounds.
import { chunkAfter, measure, rowsThrough } from "./harness.js";

const OWN = "urn:quadmill:score:";

/** The few gold properties that a built-in pattern can state. */
const BUILT_IN = {
  "member of": "memberOf",
  "member of political party": "memberOf",
  "member of sports team": "memberOf",
  inception: "foundingDate",
};

/** As a user would write them from the names of the properties: the sentence's first name, then a phrase. */
const PHRASES = {
  director: "directed(?: and \\w+)? by",
  screenwriter: "written(?: and \\w+)? by",
  "cast member": "(?:starring|stars)",
  "based on": "based on",
  "production company": "produced by",
  author: "(?:novel|book|story|written) by",
  illustrator: "illustrated by",
  publisher: "published by",
  editor: "edited by",
  composer: "(?:composed|music) by",
  "lyrics by": "lyrics (?:written )?by",
  performer: "(?:performed|recorded|sung) by",
  producer: "produced by",
  developer: "developed(?: and \\w+)? by",
  creator: "created by",
  "designed by": "designed by",
  "commanded by": "commanded by",
  constellation: "constellation(?: of)?",
  "site of astronomical discovery": "discovered [^.]{0,80}?(?:at|from)",
  "member of political party": "member of",
  "member of sports team": "play(?:s|ed) for",
  "mouth of the watercourse": "(?:tributary of|flows into)",
  "parent taxon": "(?:in|of) the (?:family|genus)",
  "dedicated to": "dedicated to",
};
const NAME = String.raw`[\p{Lu}\d][\p{L}\d'’-]*(?:(?: (?:of|the|de|in))*:? [\p{Lu}\d][\p{L}\d'’-]*)*`;

const plain = (text) => text.toLowerCase().replace(/^the |^01 january |[^\p{L}\p{N}]/gu, "");
const key = (triple) => triple.map(plain).join("|");

async function foundBy(records, entities, relations) {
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
  const nameOf = (iri) => decodeURIComponent(iri.split(/[/:]/).at(-1));
  return rows.map((facts) =>
    facts.map((fact) => [fact.subject, nameOf(fact.property), fact.label ?? fact.object]),
  );
}

export async function scoreBuiltIn(records) {
  const found = await foundBy(records, {}, { method: "patterns" });
  return measure(
    records.map(({ triples }, index) => ({
      found: new Set(
        found[index].filter(([, property]) => Object.values(BUILT_IN).includes(property)).map(key),
      ),
      right: new Set(
        triples.flatMap(([s, p, o]) =>
          BUILT_IN[p.toLowerCase()] ? [key([s, BUILT_IN[p.toLowerCase()], o])] : [],
        ),
      ),
    })),
  );
}

/** Against all the gold triples. A sentence is asked only for the properties that its ontology's sentences have. */
export async function scoreOwnPatterns(records) {
  const patterns = Object.entries(PHRASES).map(([property, phrase]) => ({
    property: OWN + encodeURIComponent(property),
    pattern: `^{subject}[^.]{0,200}? ${phrase} (?:the )?{object}`,
  }));
  const entities = { method: "none", identifiers: false, patterns: [{ label: "Name", pattern: NAME }] };
  const found = await foundBy(records, entities, { built_in: false, patterns });
  const asked = new Set(
    records.flatMap(({ ontology, triples }) => triples.map(([, property]) => ontology + property)),
  );
  return measure(
    records.map(({ ontology, triples }, index) => ({
      found: new Set(found[index].filter(([, property]) => asked.has(ontology + property)).map(key)),
      right: new Set(triples.map(key)),
    })),
  );
}
