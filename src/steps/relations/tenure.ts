// A fact's role and time: as what, from when, until when, and whether it is over.
import { qm, schema } from "../../rdf/vocabulary.js";
import { localName } from "../entities/entity.js";
import { findDates } from "../entities/values/dates.js";
import type { Fact, Literal } from "./facts.js";
import type { Wording } from "./wording.js";

export type Tenure = Pick<Fact, "roleName" | "startDate" | "endDate" | "ended">;

const RANK = String.raw`(?:(?:senior|junior|deputy|acting|interim|managing|(?:non-)?executive|general|vice|assistant|associate|chief|lead|principal|co|finance|financial|technical|sales|marketing|research|software|project|product|press|head)[ -]){0,3}`;
const TITLE = String.raw`chief (?:[a-z]+ ){1,2}officer|chief executive|C[EFTOIM]O|[SE]?VP|president|chair(?:man|woman|person)?|director|manager|engineer|scientist|researcher|analyst|economist|professor|lecturer|spokes(?:man|woman|person)|treasurer|secretary|counsel|partner|editor(?:-in-chief)?|coach|consultant|adviser|advisor|developer|accountant|controller|administrator|governor|dean|trustee|leader|officer|executive|head`;
const ONE_ROLE = String.raw`${RANK}(?:${TITLE})(?: of (?!the\b|an?\b|its\b|this\b|that\b)[a-z]+(?: [a-z]+(?= (?:at|for|with) ))?)?`;
const ROLE = new RegExp(String.raw`\b${ONE_ROLE}(?: and ${RANK}(?:${TITLE}))?\b`, "gi");
/** "Ann Lee, Acme's president," and "named Ann Lee president". */
const JUST_AFTER = new RegExp(String.raw`^\.?(?:['’]s?)? (?:new )?(${ROLE.source})`, "i");

/** These happen once or hold for ever, so they have no start and no end. */
const TIMELESS =
  /^(?:(?:birth|death)(?:Date|Place)|founder|foundingDate|alumniOf|children|sibling|nationality|containedInPlace|related)$/;
const HAS_ROLE = /^(?:worksFor|memberOf)$/;

const FORMER =
  /\b(?:former(?:ly)?|ex(?=-)|no longer|previously(?! (?:announced|reported|disclosed|agreed))|one-?time|erstwhile|used to)\b/i;
const FORMER_JUST_BEFORE = /\b(?:former|ex|one-?time|erstwhile|retired)[ -](?:[\p{Ll}-]+ ){0,3}$/iu;
const LEFT =
  /\b(?:left|leaves|quits?|resign(?:ed|s|ation)|retire[ds]|stepped down|steps down|stood down|(?:was|been) (?:fired|dismissed|sacked|ousted|removed)|fired|dismissed|sacked|ousted|expelled)\b/i;
const REPLACED = /\b(?:succeed(?:s|ed|ing)|replac(?:es|ed|ing)|took over from) (?:\w+\. )?$/i;
const WAS_REPLACED = /\b(?:was|been) (?:succeeded|replaced) (?:by|as)\b/;
const FIRED_JUST_BEFORE = /\b(?:fired|dismissed|sacked|ousted) $/;
const SOLD = /\b(?:sold|sells|divested|spun off|disposed of|sale of)\b/i;
/** Before "its stake". */
const SOLD_ALL = new RegExp(`${SOLD.source} (?:all (?:of )?)?$`, "i");
const DIVORCED = /\bdivorc/i;
const BEGAN =
  /\b(?:join(?:ed|s|ing)|appointed|named|elected|hired|promoted|became|succeeded|replaced|acquir\w+|acquisition|bought|purchased|took over|taken over|sold to|married|moved|invested|partnered|signed)\b/i;
const PRESENT_TENSE = /\b(?:is|are|works|serves|remains|owns)\b/;

/** `ownPattern` and the property's name may themselves speak of the past, as "formerEmployer" does. */
export function tenureOf(
  wording: Wording,
  { property, object }: Pick<Fact, "property" | "object">,
  ownPattern = "",
): Tenure {
  const name = localName(property);
  if (TIMELESS.test(name) || !("iri" in object)) return {};
  const isSchemaProperty = /^(?:worksFor|memberOf|parentOrganization|spouse)$/.test(name);
  const meansThePast = /former|past|previous|longer|until|^ex[A-Z]/i.test(
    `${name} ${isSchemaProperty ? "" : ownPattern}`,
  );

  const over = isOver(wording, name);
  const { startDate, endDate } = datesOf(wording, over);
  const ended = !meansThePast && (over || (endDate !== undefined && !PRESENT_TENSE.test(wording.between)));
  const isBuiltIn = property.startsWith(schema("")) || property.startsWith(qm(""));
  const roleName = HAS_ROLE.test(name) || !isBuiltIn ? roleOf(wording, name) : undefined;
  return {
    ...(roleName && { roleName }),
    ...(startDate && { startDate }),
    ...(endDate && { endDate }),
    ...(ended && { ended }),
  };
}

/** The words of the clause that follows the second end. */
const restOfClause = (after: string) =>
  /^\.?((?:[^,;]|, (?=\d{4}))*?)(?=[,;](?! \d{4})| (?:and|but|before|after|when|while|where|who|which|since(?= (?:it|s?he) )) (?!\d)|$)/.exec(
    after,
  )![1]!;

/** In "Ann Lee, a former teacher, is head of Acme", the aside ends nothing at Acme. */
const ASIDE =
  /^\.?, [^;]*,(?= (?:now |also |still )?(?:is|are|has|works|serves|remains|owns|controls|runs|leads|heads|joined|became|bought|acquired|was (?:named|appointed|elected))\b)/;

/** Of a long way between the ends, the words that bear on the second. "Left Acme and joined Bolt" ends only one job. */
const lastClause = (between: string) =>
  between
    .replace(ASIDE, "")
    .split(
      /;|\b(?:and|but|then|now|currently|before|to)\b(?= (?:\w+ )?(?:join|is|was|work|bec[ao]m|now|current|the current|acquir|bought))/,
    )
    .at(-1)!;

function isOver({ before, between, after, subjectFirst }: Wording, name: string): boolean {
  const link = lastClause(between);
  // In "Acme, formerly Bolt", it is the name that has ended.
  const renamed = /\b(?:formerly|previously) (?:known|called|named|\p{Lu})/u.test(link);
  if (
    (FORMER.test(link) && !renamed && !/\b(?:now|current(?:ly)?)\b/.test(link)) ||
    /^ until\b(?! \d| \p{Lu})/u.test(after)
  )
    return true;
  if (!subjectFirst && FORMER_JUST_BEFORE.test(before) && link.length < 40) return true;
  if (subjectFirst && /^(?:Previously|Formerly|Before that),? (?:\w+\. )?$/.test(before)) return true;
  if (/\buntil [^,]{3,30} was\b/.test(link) || /^Before (?:joining|moving|becoming) [^,]+, $/.test(before))
    return true;
  if (name === "investsIn")
    return subjectFirst && (SOLD_ALL.test(before) || SOLD_ALL.test(link.replace(/its .*/, "")));
  if (name === "spouse") return DIVORCED.test(link);
  if (name === "parentOrganization") {
    // The subject is what is owned: "Acme sold Bolt", "Bolt was sold by Acme", "bought Bolt from Acme".
    if (!subjectFirst) return SOLD.test(link) && !/\b(?:through|via|at) (?:its |the )?$/.test(link);
    return /\bfrom (?:the )?$/.test(link) || (SOLD.test(link) && /\bby (?:the )?$/.test(link));
  }
  if (!HAS_ROLE.test(name)) return false;
  const leavesNext = new RegExp(String.raw`^\.?,? (?:has |had )?${LEFT.source}`, "i");
  // In "Ann Lee of Acme left early", only the meeting is left.
  const gaveItUp =
    leavesNext.test(after) &&
    !/^\.?,? (?:has |had )?(?:left|leaves|fired|dismissed|sacked|ousted|expelled)\b/.test(after);
  const lostIt = subjectFirst ? WAS_REPLACED.test(link) : FIRED_JUST_BEFORE.test(before);
  return LEFT.test(link) || lostIt || gaveItUp || REPLACED.test(subjectFirst ? before : between);
}

function datesOf({ before, between, after }: Wording, over: boolean): Pick<Tenure, "startDate" | "endDate"> {
  const link = lastClause(between);
  const opening =
    /^(?:in|on|since|from|until|between) [^,]{4,40}(?:, \d{4})?,? (?:the )?$/i.exec(before)?.[0] ?? "";
  const text = `${opening} | ${link.length < 120 ? link : ""} | ${restOfClause(after)}`;
  const found: Pick<Tenure, "startDate" | "endDate"> = {};
  for (const { start, literal, datatype } of findDates(text)) {
    const [, word = ""] = /(\w+|[(–—-])\s*$/.exec(text.slice(0, start).toLowerCase()) ?? [];
    const date: Literal = { literal, datatype };
    if (/^(?:until|till|through)$/.test(word) || (found.startDate && /^(?:to|and|[–—-])$/.test(word)))
      found.endDate ??= date;
    else if (
      /^(?:since|from|between)$/.test(word) ||
      (word === "(" && /^\d{4}\s*[–—-]/.test(text.slice(start)))
    )
      found.startDate ??= date;
    else if (!/^(?:in|on)$/.test(word)) continue;
    else if (BEGAN.test(link) && !over) found.startDate ??= date;
    // "A former director, hired in 2010" does not say when it ended.
    else if (over && !FORMER.test(link)) found.endDate ??= date;
  }
  return found;
}

/** The last title between the ends, or else one that stands right beside them. */
function roleOf({ before, between, after, subjectFirst }: Wording, name: string): string | undefined {
  const titles = Array.from(between.matchAll(ROLE), ([title]) => title);
  const stated = / as (?:an? |the |its )?(?:new )?$/i;
  const afterAs = [...restOfClause(after).matchAll(ROLE)].find(({ index, input }) =>
    stated.test(input.slice(0, index)),
  );
  const justBefore = [...before.matchAll(ROLE)].find(({ 0: title, index }) =>
    /^(?:,| of| at)? (?:the )?$/.test(before.slice(index + title.length)),
  );
  const appositive = subjectFirst
    ? undefined
    : /^, (?:an? |the |its )?([^,]+)/.exec(after)?.[1]?.match(ROLE)?.[0];
  const justAfter = JUST_AFTER.exec(after)?.[1];
  const near = between.length < 100 || !HAS_ROLE.test(name) ? titles.at(-1) : undefined;
  const title = near ?? justAfter ?? afterAs?.[0] ?? justBefore?.[0] ?? appositive;
  return title
    ?.replace(/ of \p{Lu}.*/u, "")
    .replace(/\p{L}+/gu, (word) => (/^(?:C\wO|[SE]?VP)$/.test(word) ? word : word.toLowerCase()));
}
