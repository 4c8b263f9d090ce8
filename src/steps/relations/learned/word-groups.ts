// Words that play the same part in a sentence, so that what is learned of "bought" holds for "purchased".
import { hasTag } from "./lexicon.js";

/** Words that may tell of a fact. The first group that lists a word has it. */
const CUES = {
  BORN: "born birth birthplace b née native",
  DIED: "died dies death d killed murdered assassinated executed deceased dying",
  WED: "married marries marry marrying marriage wed wedding remarried divorced engaged",
  SPOUSE: "wife husband spouse widow widower consort wives",
  CHILD: "son sons daughter daughters child children",
  PARENT: "father mother parents",
  SIBLING: "brother brothers sister sisters sibling siblings twin",
  KIN: `uncle aunt nephew niece cousin grandson granddaughter grandfather grandmother grandchildren friend
    colleague neighbour neighbor descendant ancestor`,
  STUDY: `studied studies studying graduated graduating graduate graduation educated education attended
    attending alumnus alumna enrolled matriculated student scholarship`,
  DEGREE: "degree degrees bachelor doctorate phd ph mba ba bsc msc ma bs diploma doctoral undergraduate",
  LIVE: `lives lived living live resides resided residing resident residence settled emigrated immigrated
    moved relocated home`,
  FOUNDED: `founded founding founds cofounded established establishing formed forming incorporated created
    started`,
  FOUNDER: "founder founders cofounder cofounders",
  BASED: "based headquartered headquarters headquarter located hq situated seat",
  ROLE: `chairman chairwoman chairperson chair president ceo cfo cto coo cio vp chief executive executives
    officer director directors manager head treasurer secretary spokesman spokeswoman spokesperson analyst
    analysts economist engineer scientist researcher professor lecturer editor reporter correspondent
    journalist counsel attorney lawyer trader strategist employee official governor dean chancellor boss
    controller accountant administrator coordinator specialist consultant adviser advisor assistant associate
    representative designer developer architect supervisor commissioner fellow faculty coach teacher
    instructor intern technician staff programmer curator dealer`,
  WORK: `works worked working work employed employs taught teaches teaching hired hires appointed named
    promoted elected serves served serving resigned retired`,
  LEAD: "leads led heads headed runs chairs chaired",
  JOIN: "joined joins joining rejoined",
  MEMBER: "member members membership lineup trustee leader politician senator mp candidate",
  PLAY: "played plays playing player signed drafted traded loan footballer captain debut",
  MUSICIAN: `guitarist vocalist singer drummer bassist keyboardist frontman vocals guitar guitars bass drums
    keyboards rapper songwriter pianist`,
  BAND: "band duo trio quartet team club party",
  BOUGHT: "bought buys acquired acquires purchased purchases absorbed",
  BUY: "buy buying acquire acquiring purchasing",
  PURCHASE: "acquisition acquisitions purchase takeover buyout",
  SOLD: "sold sells sale divested",
  SELL: "sell selling divest",
  OWNS: "owns own controls holds",
  OWNED: "owned controlled",
  OWNER: "owner owners parent ownership holding",
  UNIT: "subsidiary subsidiaries unit units division divisions arm affiliate affiliates branch",
  PART: "part",
  INVEST: "invested invests investing investment investments investor investors backed backers backing",
  STAKE: "stake stakes interest",
  HOLDER: "shareholder shareholders shareholding stockholder",
  /** Percentages are in these two as well. */
  MOST: "majority controlling",
  SOME: "minority",
  FUNDING: "funding funded financing round raised",
  SHARES: "shares share stock bonds notes assets debt",
  SUPPLY: `supplies supplied supply supplying supplier suppliers vendor vendors provides provided provider
    delivers delivered contractor`,
  CLIENT: "customer customers client clients",
  CONTRACT: "contract contracts order ordered contracted",
  PARTNER: `partner partners partnered partnering partnership partnerships alliance collaboration
    collaborated collaborates collaborating cooperation teamed joint jointly venture`,
  RIVAL: "competitor competitors competes compete competed competing competition rival rivals",
  TOWN: `city town village capital municipality district suburb county province state region commune borough
    township parish island neighborhood neighbourhood settlement prefecture hamlet`,
  CITIZEN: "citizen citizenship national nationality",
};

const GRAMMAR = {
  BE: "is was are were be been being became becomes become remains remained am",
  HAVE: "has have had having",
  SAY: "said says say told tells announced announces reported reports added noted wrote stated confirmed",
  MAY: `will would may might could should can must plans plan planned planning proposed proposal agreed
    agrees intends intend seeks seeking offer offered bid talks considering hopes wants expects expected`,
  NOT: "not no never neither nor",
  WHO: "who which",
  THAT: "that when while because although though if since whereas but where until",
  and: "and or &",
  the: "the a an this these",
  "-": "- – — −",
};

export const PREPOSITIONS = new Set(
  "of in at on by for from to with as into near between against about after before under over through during via including like than".split(
    " ",
  ),
);

export type Cue = keyof typeof CUES;

const GROUPS = new Map(
  [...Object.entries(CUES), ...Object.entries(GRAMMAR)]
    .flatMap(([group, words]) => words.split(/\s+/).map((word) => [word, group] as const))
    .reverse(),
);

export const isCue = (group: string): boolean => Object.hasOwn(CUES, group);

const VERBS = new Set(
  "BE HAVE SAY MAY V DIED BOUGHT SOLD OWNS FOUNDED JOIN WORK LEAD WED STUDY LIVE PLAY".split(" "),
);
export const mayBeVerb = (group: string | undefined): boolean => VERBS.has(group ?? "");

/** A word that only describes another: an article, a number, or one of no group. */
export const isFiller = (group: string): boolean =>
  group === "w" || group === "the" || group === "Cap" || group === "0";

/** `form` is in lower case. Prepositions and punctuation are each a group of their own. */
export function groupOf(form: string, isCapitalised: boolean): string {
  const listed = GROUPS.get(form);
  if (listed) return listed;
  if (PREPOSITIONS.has(form) || form === "whose" || /^[,;:()/|]$|^'s$/.test(form)) return form;
  if (isCapitalised) return "Cap";
  return hasTag(form, "past") || /[^e]ed$/.test(form) ? "V" : "w";
}
