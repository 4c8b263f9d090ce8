// How each set of data labels the pairs of its texts.
import { cued } from "../../dist/steps/relations/learned/pairs.js";
import { examplesOf, keyed, overlap, tagged, withNames } from "./examples.js";

const KINDS = { PER: "P", ORG: "O", LOC: "L" };

/** Wikidata's properties that add to Re-DocRED's `facts`. "~" turns one round, and "?" leaves the matter open. */
const WIKIDATA = {
  P27: ["nationality"],
  P131: ["containedInPlace"],
  P17: ["containedInPlace"],
  P1376: ["containedInPlace"],
  P150: ["~containedInPlace"],
  P488: ["~worksFor"],
  P169: ["~worksFor"],
  P127: ["?parentOrganization", "~?investsIn"],
  P22: ["~children"],
  P25: ["~children"],
};
const NOT_IN_REDOCRED = new Set(["supplies", "partnerOf", "competitorOf", "investsIn"]);

const isCued = (name, pair) => cued(pair).some(({ property }) => property.name === name);

/** Twice: with the true names, and with those that the tagger finds. */
export async function fromRedocred({ text, entities, facts, wikidata }) {
  const spans = entities.map(({ mentions }) => mentions.map(([start, end]) => ({ start, end })));
  const more = wikidata.flatMap(([from, id, to]) =>
    (WIKIDATA[id] ?? []).map((name) =>
      name.startsWith("~")
        ? { subject: to, property: name.slice(1), object: from }
        : { subject: from, property: name, object: to },
    ),
  );
  const all = [...facts, ...more].map((fact) => ({
    ...fact,
    subject: spans[fact.subject],
    object: spans[fact.object],
  }));
  const labeller = (keysAt) => {
    const known = keyed(all, keysAt);
    return (name, subject, object, pair) => {
      if (subject.startsWith("?") || object.startsWith("?")) return 0;
      if (known.has(`${name} ${subject} ${object}`)) {
        // Most of these are known to Wikidata but not said by the text.
        const isUnsaid = (name === "containedInPlace" || name === "nationality") && !isCued(name, pair);
        return isUnsaid ? -0.2 : 0.7;
      }
      return known.has(`?${name} ${subject} ${object}`) || (NOT_IN_REDOCRED.has(name) && isCued(name, pair))
        ? 0
        : -0.5;
    };
  };
  const names = entities.flatMap(({ type }, index) => {
    const [{ start, end }] = spans[index];
    return KINDS[type]
      ? spans[index].map((span) => ({ ...span, kind: KINDS[type], label: text.slice(start, end) }))
      : [];
  });
  return [withNames(text, names), await tagged(text)].flatMap((value) =>
    examplesOf(value, labeller, { asArticle: true }),
  );
}

/** The kinds of the subject and object, and our properties that it settles. */
const KNOWLEDGE_NET = {
  PLACE_OF_RESIDENCE: ["PL", "homeLocation"],
  NATIONALITY: ["PL", "nationality"],
  PLACE_OF_BIRTH: ["PL", "birthPlace"],
  DATE_OF_BIRTH: ["PD", "birthDate"],
  DATE_OF_DEATH: ["PD", "deathDate"],
  EMPLOYEE_OR_MEMBER_OF: ["PO", "worksFor", "memberOf"],
  POLITICAL_AFFILIATION: ["PO", "memberOf"],
  EDUCATED_AT: ["PO", "alumniOf"],
  SPOUSE: ["PP", "spouse"],
  CHILD_OF: ["PP", "children"],
  CEO: ["OP", "worksFor"],
  FOUNDED_BY: ["OP", "founder"],
  HEADQUARTERS: ["OL", "location"],
  DATE_FOUNDED: ["OD", "foundingDate"],
  SUBSIDIARY_OF: ["OO", "parentOrganization"],
};
const TURNED = new Set(["CHILD_OF", "CEO"]);
/** These hold only some of the facts of our property, so a pair that they leave out may still have it. */
const NARROWER = new Set(["CEO", "POLITICAL_AFFILIATION"]);
const EXCLUSIVE = [
  ["birthDate", "deathDate"],
  ["spouse", "children", "sibling"],
  ["worksFor", "memberOf", "alumniOf"],
  ["parentOrganization", "supplies", "partnerOf", "competitorOf", "investsIn"],
];
const PRONOUN =
  /^(?:he|him|his|she|her|it|its|they|their|them|i|my|me|we|our|us|you|your|who|whom|whose|which|that|where|(?:the|this) (?:company|firm|group|bank|business))$/i;
const MEMBERSHIP =
  /\b(?:member|band|played|plays|player|club|team|party|footballer|signed|drafted|guitarist|singer|drummer|FC)\b/i;

const isName = (words) => /\p{Lu}/u.test(words) && !PRONOUN.test(words.replace(/['’]s?$/, ""));
const namesAmong = (text, ends) =>
  ends.filter(({ start, end, kind }) => kind !== "D" && isName(text.slice(start, end)));

export async function fromKnowledgeNet({ text, labelled, facts: given }) {
  const facts = given.map(({ property: label, subject, object }) => {
    const [kinds, name, other] = KNOWLEDGE_NET[label];
    const ends = [subject, object].map((span, index) => ({ ...span, kind: kinds[index] }));
    if (TURNED.has(label)) ends.reverse();
    return { subject: ends[0], property: other && MEMBERSHIP.test(text) ? other : name, object: ends[1] };
  });
  const settled = new Set(
    labelled.filter((label) => !NARROWER.has(label)).flatMap((label) => KNOWLEDGE_NET[label].slice(1)),
  );
  const names = namesAmong(
    text,
    facts.flatMap(({ subject, object }) => [subject, object]),
  );
  return examplesOf(withNames(text, names, await tagged(text)), (keysAt) => {
    const known = keyed(facts, keysAt);
    return (name, subject, object, pair) => {
      // It takes any stay for a residence, and a birthplace for a nationality.
      const isLoose = (name === "homeLocation" || name === "nationality") && !isCued(name, pair);
      if (known.has(`${name} ${subject} ${object}`)) return isLoose ? 0 : 1;
      const rivals = EXCLUSIVE.find((group) => group.includes(name)) ?? [];
      const isTaken = rivals.some(
        (one) => known.has(`${one} ${subject} ${object}`) || known.has(`${one} ${object} ${subject}`),
      );
      if (settled.has(name) || isTaken) return -1;
      return isCued(name, pair) || name === "containedInPlace" ? 0 : -0.1;
    };
  });
}

const CORE = {
  acquired_by: "parentOrganization",
  subsidiary_of: "parentOrganization",
  shareholder_of: "investsIn",
  client_of: "supplies",
  collaboration: "partnerOf",
  competitor_of: "competitorOf",
};
const PLANNED =
  /\b(?:would|will|plans?|planned|agreed|agreement|intends?|intention|proposed|to acquire|to buy)\b/;

/** One pair of each passage is labelled. */
export async function fromCore({ text, relation, subject, object }) {
  if (relation === "brand_of" || overlap(subject, object)) return [];
  const property = CORE[relation] ?? "none";
  const fact =
    relation === "client_of" ? { subject: object, property, object: subject } : { subject, property, object };
  const names = namesAmong(
    text,
    [subject, object].map((span) => ({ ...span, kind: "O" })),
  );
  const trimmed = names.map((name) => ({
    ...name,
    end: name.end - (/['’]s$/.test(text.slice(name.start, name.end)) ? 2 : 0),
  }));
  return examplesOf(withNames(text, trimmed, await tagged(text)), (keysAt) => {
    const known = keyed([fact], keysAt);
    return (name, from, to, pair) => {
      if (name === property && known.has(`${name} ${from} ${to}`))
        return isCued(name, pair) && !PLANNED.test(text) ? 1 : 0;
      if (known.has(`${property} ${from} ${to}`) || known.has(`${property} ${to} ${from}`)) return -1;
      return pair.ends.every(({ group }) => group === "O") && name !== property && !isCued(name, pair)
        ? -0.1
        : 0;
    };
  });
}

export function fromInvented({ text, names, facts }) {
  return examplesOf(withNames(text, names), (keysAt) => {
    const known = keyed(facts, keysAt);
    return (name, subject, object) => {
      if (known.has(`${name} ${subject} ${object}`)) return 0.6;
      return known.has(`? ${subject} ${object}`) || `${subject} ${object}`.includes("?") ? 0 : -0.6;
    };
  });
}
