// Reads the words between two names as one verb phrase, if they are one.
import { FUNCTION_WORDS, wordSet } from "../entities/names/cues.js";

const IRREGULAR = wordSet(`
  beat bought brought built caught chose chosen drove flew fought found gave given held hit kept led left lent lost made
  met overtook paid quit ran sent shot sold sought spoke spoken struck sued taught told took taken went withdrew won wrote
  written`);

/** In the present tense a verb looks like a plural noun, so only these count. */
const PRESENT = wordSet(`
  accuses acquires advises appoints approves attacks audits backs beats blames buys chairs controls coordinates
  delivers distributes employs finances funds grants guarantees heads hires hosts insures joins leads leases lends
  licenses maintains manages meets operates opposes oversees owes owns pays provides receives regulates replaces reports
  represents runs sells sends serves sponsors succeeds sues supervises supplies supports targets teaches uses visits
  works`);

/** A name after one of these begins a clause or gives a name, and is not what the verb is done to. */
const NO_RELATION = wordSet(`
  added agreed announced argued assumed believed claimed concluded confirmed continued declared denied dubbed
  entitled estimated expected explained feared hoped indicated named need noted predicted realised realized recalled
  renamed replied reported revealed showed stated suggested supposed titled wanted wished used seemed appeared
  included involved related based dated limited united combined compared described considered insisted admitted
  according being following including saying adding going having looking trying using`);

/** With no object of its own, one of these is in a relative clause: "the loan that Acme made to Bolt". */
const NEEDS_OBJECT = wordSet("made sent gave given presented ran");

const PREPOSITION = "with|to|from|for|against|at|in|into|on|over|of|under";
/** After another object, only these tie a name to the verb. In "cut jobs at Bolt", the name goes with the jobs. */
const TIES_TO_VERB = /^(?:with|to|from|against)$/;
const DEAL =
  /^(?:contracts?|agreements?|deals?|orders?|lawsuit|suit|complaint|claim|letter|loan|lease|licen[cs]e|stake|interest|talks|meeting|treaty|pact|accord|payments?|invoice|notice|bid|offer|sanctions|tariffs|duties|charges|venture|partnership|grant|fine|obligations|debts?)$/;

const ASIDE = String.raw`\.?(?: ?(?:\([^()]{1,60}\)|<[^<>]{1,20}>))?(?:,? (?:who|which)|, (?:[\p{Ll}\d][^,;:]{1,90}),| (?:of|from) (?:the )?\p{Lu}[\p{L}.-]*(?: (?:and |& )?\p{Lu}[\p{L}.-]*){0,4})?`;
const ADVERBS = String.raw`(?:(?:also|then|later|now|still|already|today|yesterday|again|first|since|(?!nearly|hardly|scarcely)[a-z]{3,}ly) ){0,2}`;
const AUXILIARY = String.raw`(?:(?:said|says|announced) (?:today |yesterday )?(?:that )?(?:it|he|she) ${ADVERBS})?(?:(?:has|have|had) ${ADVERBS})?(?<be>(?:is|are|was|were|been) ${ADVERBS})?`;
const SUM = String.raw`(?:[$£€]\d[\d.,]*\w*(?: \w+illion)?|\d[\d.,]* (?:\w+ )?(?:dlrs|dollars|euros|pounds))`;
const THING = String.raw`(?: ${SUM}|(?: (?:an?|the|its|his|her))?(?: ${SUM})?(?<thing>(?: [a-z\d][a-z\d,.-]*(?<![,.])){1,4}?))`;
const TITLE = String.raw`(?:Mrs?|Ms|Dr|Prof|Sir|Sen|Senator|Judge|(?:(?:Prime|Vice|Foreign|Finance|Trade|Treasury) )?(?:President|Minister|Secretary))\.?`;
/** "its rival", "Swedish carmaker", "Bolt chairman". */
const DESCRIPTION = String.raw`(?:(?:the|its|his|her) )?(?:(?:[\p{Lu}][\p{L}.'’-]* ){0,3}(?:(?:chief|managing|vice|finance) )?(?:rival|competitor|supplier|contractor|customer|partner|[a-z]*maker|[Cc]hairman|president|director|executive|manager|counterpart|leader|${TITLE}) )?`;
const PHRASE = new RegExp(
  String.raw`^${ASIDE} ${ADVERBS}${AUXILIARY}(?<verb>[a-z]+(?:-[a-z]+)?)(?<particle> (?:up|out|off|over|back))?(?:|${THING}?? (?<preposition>${PREPOSITION}|by)) ${DESCRIPTION}<?$`,
  "u",
);

const isPast = (verb: string) =>
  (/[a-z]{2}ed$/.test(verb) && !/eed$/.test(verb)) || verb === "succeeded" || IRREGULAR.has(verb);

/** Whether these words are one noun phrase, and this preposition after it belongs to the verb. */
function isObject(words: string[], preposition: string): boolean {
  const head = words.at(-1)!;
  if (words.some((word) => FUNCTION_WORDS.has(word) || /^(?:said|says|may|will)$/.test(word))) return false;
  return DEAL.test(head) || (TIES_TO_VERB.test(preposition) && !isPast(head) && !/\d|ing$|ly$/.test(head));
}

export interface VerbPhrase {
  verb: string;
  /** The second name does it to the first. */
  passive: boolean;
}

export function verbBetween(between: string): VerbPhrase | undefined {
  if (/\n\s*\n/.test(between)) return undefined;
  const groups = PHRASE.exec(between.replace(/[*_]+/g, "").replace(/\s+/g, " "))?.groups;
  if (!groups) return undefined;
  const { be, verb = "", particle = "", thing, preposition = "" } = groups;
  const object = thing?.trim().split(" ");
  if (object && !isObject(object, preposition)) return undefined;
  const head = object?.at(-1);
  const isProgressive = be !== undefined && verb.endsWith("ing");
  if (!(isPast(verb) || isProgressive || (PRESENT.has(verb) && !be))) return undefined;
  if (NO_RELATION.has(verb) && !DEAL.test(head ?? "") && `${verb} ${preposition}` !== "replied to")
    return undefined;

  if (preposition === "by")
    return isPast(verb) && !head ? { verb: verb + particle, passive: true } : undefined;
  if (preposition && !head && (be ? verb.startsWith("un") : NEEDS_OBJECT.has(verb))) return undefined;
  // "Was awarded the Star" and "was elected President" do nothing to what follows.
  if (be && !preposition && !isProgressive) return undefined;
  const words = [be?.split(" ", 1)[0]!.replace("been", "was"), verb + particle, head, preposition];
  return { verb: words.filter(Boolean).join(" "), passive: false };
}
