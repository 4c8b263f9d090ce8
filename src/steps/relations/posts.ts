// Who takes a post and who leaves it, where the model sees only one of the two, or only a verb.
import { schema } from "../../rdf/vocabulary.js";
import { localName } from "../entities/entity.js";
import type { EntitiesValue, Mention } from "../entities/value.js";
import { type Finding, RULE_CONFIDENCE } from "./findings.js";

const [PERSON, ORGANIZATION, WORKS_FOR] = [schema("Person"), schema("Organization"), schema("worksFor")];
const MAX_CHARS = 300;

const P = String.raw`(?:(?:Mrs?|Ms|Dr)\.? )?<Person>`;
const O = String.raw`(?:the )?<Organization>\.?`;
const POST = String.raw`(?:[\p{L}-]+ ){0,5}[\p{L}-]+`;
const NAMED = "(?:named|appointed|elected)";
const WAS_REPLACED = "(?:was|has been) (?:succeeded|replaced)";
const REPLACING = `, (?:succeeding|replacing) ${P}`;
/** Each is three names in a row, with the words between them. */
const SUCCESSION = new RegExp(
  `^(?:${[
    `${P}(?:, who)? (?:has )?(?:succeed(?:s|ed)|replace[sd]|t(?:ook|akes|aken) over from) ${P} as ${POST} (?:of|at) ${O}`,
    `${P} ${WAS_REPLACED} by ${P} as ${POST} (?:of|at) ${O}`,
    `${P} ${WAS_REPLACED} as ${POST} (?:of|at) ${O} by ${P}`,
    `${P} (?:(?:was|has been) ${NAMED}|became) ${POST} (?:of|at) ${O}${REPLACING}`,
    `${O} (?:said it )?(?:has )?${NAMED} ${P} ${POST}${REPLACING}`,
  ].join("|")})$`,
  "u",
);

/** "Ann Lee succeeded Tom Lund as head of Acme" gives the post to both. `tenureOf` then ends it for one. */
export function findSuccessions({ entities, chunks }: EntitiesValue): Finding[] {
  const byIri = new Map(entities.map((entity) => [entity.iri, entity]));
  const classOf = ({ entity }: Mention) => byIri.get(entity)!.class ?? "";
  return chunks.flatMap(({ text, mentions }, chunk) => {
    if (!/succeed|replac|over\sfrom/.test(text)) return [];
    return mentions.flatMap((first, index) => {
      const three = mentions.slice(index, index + 3);
      const object = three.find((one) => classOf(one) === ORGANIZATION);
      if (!object || three.at(-1)!.end - first.start > MAX_CHARS) return [];
      const words = three.map(
        (one, at) => `${text.slice((three[at - 1] ?? one).end, one.start)}<${localName(classOf(one))}>`,
      );
      if (!SUCCESSION.test(words.join("").replace(/\s+/g, " "))) return [];
      return three
        .filter((one) => one !== object)
        .map((subject) => ({
          ...{ chunk, property: WORKS_FOR, confidence: RULE_CONFIDENCE, spans: { subject, object } },
          subject: byIri.get(subject.entity)!,
          object: byIri.get(object.entity)!,
        }));
    });
  });
}

/** "Ann Lee left Acme" and "Acme fired Ann Lee" tell of a job, and so can end it. Any other finding stays as it is. */
export function asEmployment(finding: Finding): Finding {
  const { verb = "", subject, object, spans, ...rest } = finding;
  if (!("iri" in object) || !spans.subject) return finding;
  const job = { ...rest, property: WORKS_FOR };
  if (
    subject.class === PERSON &&
    object.class === ORGANIZATION &&
    /^(?:left|quit|work(?:s|ed) (?:for|at))$/.test(verb)
  )
    return { ...job, subject, object, spans };
  if (
    subject.class === ORGANIZATION &&
    object.class === PERSON &&
    /^(?:fired|dismissed|sacked|ousted)$/.test(verb)
  )
    return {
      ...job,
      subject: object,
      object: subject,
      spans: { subject: spans.object, object: spans.subject },
    };
  return finding;
}
