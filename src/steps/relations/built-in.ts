// The built-in patterns. They are few and strict: a wrong fact costs more than a missed one.
import { schema, xsd } from "../../rdf/vocabulary.js";

const NAME = String.raw`\p{Lu}[\p{L}.'’-]*(?: \p{Lu}[\p{L}.'’-]*){0,3}`;
/** Others in a list, before or after the one in the slot. */
const AND_BEFORE = `(?:${NAME}(?:, ${NAME}){0,3}(?:,? and|,) )?`;
const AND_AFTER = `(?:(?:, ${NAME}){0,3},? and ${NAME})?`;
const DATE = String.raw`(?:(?:in|on) (?:\d{1,2} )?(?:\p{Lu}\p{Ll}+ )?(?:\d{1,2}, )?\d{4},? )?`;
/** The dot of "Inc.", an aside in brackets, or "who". */
const THEN = String.raw`\.?(?: \([^()]{1,60}\))?(?:, (?:who|which))?`;
const IS = `${THEN} (?:is|was|are|were)`;
/** Words that describe, such as "a Norwegian maker of sensors". None may deny, or start another clause. */
const KIND = String.raw`(?:an?|the) (?:(?!(?:not|no|former|by|to|for|with|from|that|which|who|whose|and|of \p{Lu}\S*)\s)[\p{L}\d-]+ ){1,6}`;
const eitherCase = (source: string) =>
  source.replace(/(?<![\w\\])[a-z]/g, (letter) => `[${letter}${letter.toUpperCase()}]`);
const ROLE = eitherCase(
  String.raw`(?:(?:current|new|former|senior|deputy|acting|managing|executive|general|vice)[ -]){0,2}` +
    String.raw`(?:chief (?:\w+ ){0,2}(?:executive|officer)|CEO|CFO|CTO|COO|president|chair|chairman|chairwoman|` +
    String.raw`director|manager|engineer|employee|scientist|researcher|analyst|professor|spokesperson|head(?: of \w+)?)`,
);
const FOUNDED = "(?:co-?)?(?:founded|established)";
const SEATED = "(?:based|headquartered|located)";
const BOUGHT = "(?:acquired|bought|purchased)";

/** The past tense alone does not say whether something still holds. */
const UNTIL = String.raw`(?=\.?\s(?:from|until|between)\s)`;

/** In "the son of X works for Y", X does not. */
const ALONE = String.raw`(?<!\b(?:of|for|with|to|from|at|in|by|near) (?:the )?)`;
/** In "X bought Y's factory" and "X bought Y shares", X did not buy Y. */
const WHOLE = String.raw`(?!['’]s?\s|-| (?:shares?|stock|bonds|products?|employees?|founder)\b)`;

const PATTERNS: Record<string, string[]> = {
  worksFor: [
    `${ALONE}{subject:Person}${AND_AFTER}${THEN} (?:now |currently |also |no longer |formerly )?(?:works?|is working|is employed) (?:as ${KIND})?(?:for|at|by) (?:the )?{object:Organization}`,
    `${ALONE}{subject:Person}${THEN} is (?:an? |the )?${ROLE} (?:of|at) (?:the )?{object:Organization}`,
    `{subject:Person}, (?:an? |the )?${ROLE} (?:of|at) (?:the )?{object:Organization}`,
    `{object:Organization}(?:['’]s?)? ${ROLE},? {subject:Person}`,
    `${ALONE}{subject:Person}${THEN} (?:has been|became|was (?:appointed|named)) (?:an? |the )?${ROLE} (?:of|at) (?:the )?{object:Organization}`,
    `${ALONE}{subject:Person}${THEN} (?:resigned|retired|stepped down) as ${ROLE} (?:of|at) (?:the )?{object:Organization}`,
    `${ALONE}{subject:Person}${THEN} (?:was|worked|served) (?:as )?(?:(?:an? |the )?${ROLE} )?(?:of|at|for) (?:the )?{object:Organization}${UNTIL}`,
  ],
  founder: [
    `${ALONE}{object:Person}${AND_AFTER}${THEN} ${FOUNDED} (?:the )?{subject:Organization}`,
    `${ALONE}{subject:Organization}(?:${IS}|\\.?,|${IS} ${KIND}) ?${FOUNDED} ${DATE}(?:in ${NAME},? )?${DATE}by ${AND_BEFORE}{object:Person}`,
    `{object:Person}(?:${IS}|,) (?:an? |the )?(?:co-?)?founder(?: and ${ROLE})? of (?:the )?{subject:Organization}`,
  ],
  location: [
    `${ALONE}{subject:Organization}(?:${IS} (?:${KIND})?|\\.?, (?:${KIND})?)${SEATED} in (?:the )?{object:Place}`,
    `${ALONE}{subject:Organization}${THEN} has its (?:headquarters|head office) in (?:the )?{object:Place}`,
    `{object:Place}-based (?:company |firm )?{subject:Organization}`,
  ],
  parentOrganization: [
    `${ALONE}{subject:Organization}(?:${THEN} is|\\.?,) an? (?:wholly[ -]owned )?(?:subsidiary|division) of (?:the )?{object:Organization}`,
    `${ALONE}{object:Organization}${THEN} (?:has )?(?:${BOUGHT}|acquires|owns|sold) {subject:Organization}`,
    `${ALONE}{subject:Organization}${THEN} (?:(?:was|has been) ${BOUGHT}|is owned) ${DATE}by (?:the )?{object:Organization}`,
  ],
  memberOf: [`${ALONE}{subject:Person}(?:${IS}|,) a member of (?:the )?{object:Organization}`],
  alumniOf: [
    `${ALONE}{subject:Person}${THEN} (?:graduated from|studied at|was educated at) (?:the )?{object:Organization}`,
  ],
  birthPlace: [`${ALONE}{subject:Person}(?:${THEN} was|,) born ${DATE}in (?:the )?{object:Place}`],
  deathPlace: [`${ALONE}{subject:Person}${THEN} died ${DATE}in (?:the )?{object:Place}`],
  homeLocation: [`${ALONE}{subject:Person}${THEN} (?:now )?(?:lives|resides) in (?:the )?{object:Place}`],
  spouse: [`${ALONE}{subject:Person}${THEN} (?:is married to|married) {object:Person}`],
  containedInPlace: [
    `${ALONE}{subject:Place}${THEN} is (?:an?|the) (?:[\\w-]+ ){0,2}(?:capital|city|town|village|municipality|district|suburb) (?:located )?(?:in|of) (?:the )?{object:Place}`,
  ],
};

export const BUILT_IN_PATTERNS = [
  ...Object.entries(PATTERNS).flatMap(([property, patterns]) =>
    patterns.map((pattern) => ({ property: schema(property), pattern: pattern + WHOLE })),
  ),
  {
    property: schema("foundingDate"),
    pattern: String.raw`${ALONE}{subject:Organization}${THEN} was ${FOUNDED} in (?<value>[12]\d{3})\b`,
    datatype: xsd("gYear"),
  },
];
