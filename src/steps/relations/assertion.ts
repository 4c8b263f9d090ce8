// Whether a sentence states a fact, or only asks, denies, plans or rumours it.
import { localName } from "../entities/entity.js";
import type { Wording } from "./wording.js";

const words = (source: string) => new RegExp(String.raw`(?<![\w-])(?:${source})(?![\w-])`, "i");

const DENIAL = String.raw`not(?! only)|never|neither|nor|no(?! longer|\.)|cannot|\w+n['’]t|den(?:y|ies|ied|ying)|false(?:ly)?|untrue`;
const RUMOUR = String.raw`rumou?r(?:s|ed)?|alleg(?:e[sd]?|edly|ations?)|reportedly|supposedly|purportedly|speculat\w+|unconfirmed|(?:said|believed|thought|reported) to (?:be|have)|possibly|perhaps|maybe`;
const SUPPOSING = String.raw`if|whether|unless|suppose|supposing|assum(?:e|ing)|imagine|in case`;
const INTENDING = String.raw`(?:plan|intend|agree|offer|propos|expect|hop|want|aim|seek|sought|tr[yi]|attempt|fail|refus|declin|decid|prepar|threaten|bid|set|due|about|poised|likely|going|scheduled|slated|deal|option|right|intent|talks)\w{0,5}(?: in principle)? to`;
const PLAN = String.raw`will|shall|would(?! later| go on| eventually)|might|could|should|must|${INTENDING}|consider(?:s|ing)|in talks|negotiating|proposed|planned|pending|potential|possible|prospective|(?:bid|offer) for|(?:agreement|terms) for|interest(?:ed)? in (?:buy|acquir|purchas|invest)ing|(?:is|are) (?:to|buying|acquiring|selling)|needs?|candidate|nominee|nominat(?:e[sd]?|ion)|applied|applying`;

/** Before both ends, these govern all that follows. */
const GOVERNING = words(
  `${DENIAL}|${RUMOUR}|${SUPPOSING}|claim(?:s|ed)?|doubts?|believes?|thinks?|suspects?`,
);
/** "The proposed takeover of Bolt by Acme". */
const JUST_BEFORE = new RegExp(
  String.raw`${words(PLAN).source}(?: [\p{Ll}-]+){0,4} $|^(?:please|let['’]s) `,
  "iu",
);
/** "Has agreed to sell the pump business of Bolt to Acme". */
const PLANNED_SALE = words(`(?:${PLAN}) (?:sell|transfer)`);
/** "He will sign when Ann Lee visits Oslo". */
const FUTURE_CONDITION = /\b(?:will|shall|would) .*\b(?:when|once|until|as soon as) (?:the )?$/;
const WITHIN = words(`${DENIAL}|${RUMOUR}|${SUPPOSING}|${PLAN}`);
/** With a capital it is the month. */
const MAY = /\bmay\b/;
const HEARSAY_AFTER = /^,? (?:\w+ ){0,2}(?:rumou?rs?|unconfirmed)\b|^, it (?:is|was) (?:rumou?red|alleged)/i;
/** No plan is about these, so a "would" between their ends belongs to something else. */
const PAST_FACTS = /^(?:birth|death)(?:Date|Place)$|^(?:nationality|containedInPlace|children|sibling)$/;
const DENIED_OR_RUMOURED = words(`${DENIAL}|${RUMOUR}`);

/** A denial does not reach past "but", a semicolon or the end of a quotation. */
const CLAUSE_END = /;|\bbut\b|[,.?!]["”]|, (?:said|says|according to) /i;
/** "Ann Lee, head of Acme", "Acme chairman Tom Lund" and "Oslo-based Acme" hold, whatever is then said of them. */
const DESCRIPTION =
  /^(?:\.?, (?:(?:an?|the) )?(?:[a-z-]+ ){1,5}(?:of|at) (?:the )?|\.?(?:['’]s?)? (?:[a-z]+ ){0,2}(?:[Cc]hair\w*|[Pp]resident|spokes\w+|director|executive|officer|CEO),? |[- ]based )$/;

const withoutAsides = (text: string) => text.replace(/\([^()]*\)/g, "");

export function isAsserted({ before, between, after }: Wording, property: string): boolean {
  if (/\?["'”’)]*$/.test(after) || HEARSAY_AFTER.test(after)) return false;
  const lead = withoutAsides(before).split(CLAUSE_END).at(-1)!;
  const link = withoutAsides(between);
  if (GOVERNING.test(lead) && !DESCRIPTION.test(link)) return false;
  if (PAST_FACTS.test(localName(property))) return !DENIED_OR_RUMOURED.test(link.slice(-60));
  if (JUST_BEFORE.test(lead) && /^\.?(?: <[^>]*>)? (?:by|from|to|with|and|as) /i.test(link)) return false;
  if (FUTURE_CONDITION.test(lead) && !DESCRIPTION.test(link)) return false;
  if (PLANNED_SALE.test(lead) && / to (?:the |<)?$/.test(link)) return false;
  // In "Acme and Bolt will merge", what is said of the two comes after both.
  const said = /^\.?,? (?:and|&) (?:the )?$/.test(link) ? after.split(/[,;]/, 1)[0]! : link;
  return !WITHIN.test(said) && !MAY.test(said);
}
