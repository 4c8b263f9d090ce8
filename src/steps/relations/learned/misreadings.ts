// Shapes of sentence in which the model's cue is there, but belongs to something else than the pair.
import { governorOf, nextAfter } from "./grammar.js";
import type { Candidate, Pair } from "./pairs.js";
import type { Token } from "./tokens.js";

/** The groups of the tokens around and between a pair's ends, each followed by a space. */
interface Shape {
  before: string;
  between: string;
  after: string;
  nextWord: string;
  /** What the second end hangs on. */
  governor: string;
  /** Whether "said" stands between them, so that they are in two clauses. */
  reported: boolean;
}

const DESCRIPTION = "(?:(?:w|Cap|N|L|0|the|V) )*";
const shape = (source: string) => new RegExp(source.replaceAll("…", DESCRIPTION));

type Misreading = (shape: Shape) => boolean;

const EMPLOYS = /\b(?:WORK|JOIN|LEAD|ROLE|MEMBER|PLAY|MUSICIAN|BAND) /;
const APPOINTS = /\b(?:WORK|JOIN) /;
/** "Acme's chairman Tom Lund": the organisation is there to say who he is. */
const TITLE_OF_ANOTHER = shape("^(?:'s )?(?:w )?(?:(?:ROLE|Cap) )+P ");
/** "Ann Lee, head of Acme, the Bolt affiliate": what follows her employer only describes it. */
const DESCRIBES_EMPLOYER = shape("\\bO (?:, |\\( )…$");
/** "Acme is controlled by Ann Lee, head of Bolt", and "Acme wrote to Bolt chairman Tom Lund". */
const TITLE_AFTER = shape("^, …(?:(?:ROLE|and) …)+(?:of|at|for|with) (?:the )?O ");
const TITLE_BEFORE = shape("(?:SAY|V|,|to|by|with) …(?:O|Cap) (?:w )?(?:ROLE )+$");

const personFirst: Misreading = ({ between, after, reported }) =>
  reported ||
  TITLE_OF_ANOTHER.test(after) ||
  (DESCRIBES_EMPLOYER.test(between) && !/^(?:, )?and /.test(after)) ||
  (between.split(" ").length > 6 && !EMPLOYS.test(between + after.slice(0, 24)));

const employerFirst: Misreading = ({ between, after }) =>
  !APPOINTS.test(between) &&
  ((TITLE_AFTER.test(after) && !EMPLOYS.test(between)) ||
    TITLE_BEFORE.test(between) ||
    (TITLE_OF_ANOTHER.test(between) &&
      !/(?:ROLE|and|ROLE ,|P , P ,) $/.test(between) &&
      !/^(?:, P |,? ?and P )/.test(after)));

/** "Bolt's plant", "Bolt shares" and "Bolt common stock" are not Bolt. */
const ONLY_PART = shape("^(?:'s |(?:w )?(?:SHARES|STAKE) )");
const IS_OWNED = /\b(?:OWNER|HOLDER|PURCHASE|SOLD) /;
const IS_OWNER = /^, (?:the )?OWNER of /;

const ownedFirst: Misreading = ({ between, after }) =>
  IS_OWNER.test(after) || (between.startsWith("'s ") && !IS_OWNED.test(between + after.slice(0, 6)));

const ownerFirst: Misreading = ({ between, after, governor, nextWord }) =>
  IS_OWNER.test(after) ||
  /^(?:from|with|against|than|about)$/.test(governor) ||
  (ONLY_PART.test(after) && !between.includes("MOST ")) ||
  // "Sold 88 Bolt stores".
  (/\b(?:BOUGHT|SOLD|PURCHASE) /.test(between) && /^w /.test(after) && /[^aiu]s$/.test(nextWord));

/** By property: with the subject first, and with the object first. */
const MISREADINGS: Record<string, [Misreading, Misreading?]> = {
  worksFor: [personFirst, employerFirst],
  memberOf: [personFirst, employerFirst],
  parentOrganization: [ownedFirst, ownerFirst],
  // "Paris-based Acme shows Japan pays", and "bought Bolt of Oslo from Acme".
  location: [
    ({ before, between }) => /\bBASED $/.test(before) && !/\bBASED /.test(between),
    ({ between }) => /\b(?:from|to|by) /.test(between),
  ],
  // "Ann Lee (D., Ohio)" is a Democrat.
  deathPlace: [({ between }) => between === "( DIED , "],
};

export function isMisread(
  { sentence: { tokens }, first, second, ends }: Pair,
  candidate: Candidate,
): boolean {
  const misreading = MISREADINGS[candidate.property.name]?.[candidate.subject === ends[0] ? 0 : 1];
  if (!misreading || first < 0) return false;
  const groups = (some: Token[]) => some.map(({ group }) => `${group} `).join("");
  const [between, next] = [tokens.slice(first + 1, second), nextAfter(tokens, second)];
  return misreading({
    before: groups(tokens.slice(Math.max(0, first - 3), first)),
    between: groups(between),
    after: groups(tokens.slice(next, next + 12)),
    nextWord: tokens[next]?.form ?? "",
    governor: governorOf(tokens, second),
    reported: between.some(({ form }) => /^(?:said|says|told)$/.test(form)),
  });
}
