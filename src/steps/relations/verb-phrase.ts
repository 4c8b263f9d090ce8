// Reads the words between two names as one verb phrase, if they are one.

const wordSet = (words: string) => new Set(words.trim().split(/\s+/));

const IRREGULAR = wordSet(`
  beat bought brought built caught chose chosen drove fought found gave given held hit kept led left lent lost made met
  overtook paid ran sent shot sold sought spoke spoken struck sued taught told took taken went withdrew won wrote written`);

/** In the present tense a verb looks like a plural noun, so only these count. */
const PRESENT = wordSet(`
  accuses acquires advises appoints approves attacks audits backs beats buys chairs controls coordinates distributes
  employs finances funds guarantees heads hires hosts insures joins leads leases licenses maintains manages meets
  operates opposes oversees owes owns pays regulates replaces reports represents runs sells serves sponsors succeeds sues
  supervises supplies supports targets teaches uses visits works`);

/** A name after one of these begins a clause or gives a name, and is not what the verb is done to. */
const NO_RELATION = wordSet(`
  added agreed announced argued assumed believed called claimed concluded confirmed continued declared denied dubbed
  entitled estimated expected explained feared hoped indicated named need noted predicted realised realized recalled
  renamed replied reported revealed showed stated suggested supposed titled wanted wished used seemed appeared
  included involved related based dated limited united combined compared`);

const PREPOSITION = "with|to|from|for|against|at|in|into|on|over|of|under";
const DEAL =
  "contracts?|agreements?|deals?|orders?|lawsuit|suit|complaint|claim|letter|loan|lease|licen[cs]e|stake|interest|talks|meeting|treaty|pact|accord|payments?|invoice|report|notice|bid|offer|sanctions|tariffs|duties|charges|venture|partnership|grant|fine";

const ASIDE = String.raw`\.?(?: ?(?:\([^()]{1,60}\)|<[^<>]{1,20}>))?(?:, (?:who|which)|, (?:an?|the|of|which|who) [^,;:.]{1,90},)?`;
const ADVERBS = String.raw`(?:(?:also|then|later|now|still|already|today|yesterday|again|first|[a-z]{3,}ly) ){0,2}`;
const AUXILIARY = String.raw`(?:(?:said|says|announced) (?:that )?(?:it|he|she) )?(?:(?:has|have|had) ${ADVERBS})?(?<be>(?:is|are|was|were|been) ${ADVERBS})?`;
const SUM = String.raw`(?:[$£€]\d[\d.,]*\w*(?: \w+illion)?|\d[\d.,]* (?:\w+ )?(?:dlrs|dollars|euros|pounds))`;
const THING = String.raw`(?: ${SUM}|(?: (?:an?|the|its))?(?: ${SUM})?(?: [a-z\d-]+){0,2}? (?<deal>${DEAL}))`;
const PHRASE = new RegExp(
  String.raw`^${ASIDE} ${ADVERBS}${AUXILIARY}(?<verb>[a-z]+(?:-[a-z]+)?)(?<particle> (?:up|out|off|over|back))?(?:${THING}?(?: (?<preposition>${PREPOSITION}|by))|) (?:the )?(?:(?:Mrs?|Ms|Dr|Prof|President|Sir)\.? )?$`,
);

/** `passive`: the second name does it to the first. */
export function verbBetween(between: string): { verb: string; passive: boolean } | undefined {
  if (/\n\s*\n/.test(between)) return undefined;
  const groups = PHRASE.exec(between.replace(/[*_]+/g, "").replace(/\s+/g, " "))?.groups;
  if (!groups) return undefined;
  const { be, verb = "", particle = "", deal, preposition } = groups;
  const isPast =
    (/[a-z]{2}ed$/.test(verb) && !/eed$/.test(verb)) || verb === "succeeded" || IRREGULAR.has(verb);
  if (!(isPast || (PRESENT.has(verb) && !be)) || (NO_RELATION.has(verb) && !deal)) return undefined;

  if (preposition === "by") return isPast && !deal ? { verb: verb + particle, passive: true } : undefined;
  // "Was awarded the Star" and "was elected President" do nothing to what follows.
  if (be && !preposition) return undefined;
  const words = [be?.split(" ", 1)[0]!.replace("been", "was"), verb + particle, deal, preposition];
  return { verb: words.filter(Boolean).join(" "), passive: false };
}
