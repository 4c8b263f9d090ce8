// The stretches of tokens that could be names. The model chooses among them.
import { tagBits } from "../../../learned/words.js";
import * as cues from "../cues.js";
import { isEnglish } from "./spelling.js";
import type { Token } from "./tokens.js";

/** Indexes of tokens, both inclusive. */
export interface Stretch {
  first: number;
  last: number;
}

const MAX_TOKENS = 9;
/** A longer run of capitals is cut, so that its time and its odds stay in bounds. */
const MAX_GROUP_TOKENS = 36;
const JOINERS = cues.wordSet("of and & for the on - 's et und");
const AFTER_COMMA = cues.wordSet("inc ltd llc llp lp jr sr");
/** Legal forms that are nothing else. */
export const ENDS_NAME = cues.wordSet("inc corp ltd llc llp plc gmbh ag nv");
const LISTED = tagBits("given", "surname", "country", "region", "city", "organization");
const GIVEN = tagBits("given");
const WORD = tagBits("common", "english", "rare");

function mayBeInName({ spelling }: Token): boolean {
  if (spelling.capital) return true;
  const { tags, guess, key, shape } = spelling;
  // In lower case, only what is known as a name and as nothing else.
  return (
    shape === "x" && key.length > 2 && !(tags & WORD) && ((tags & LISTED) !== 0 || (guess > 0 && guess < 16))
  );
}

const [CITY, COUNTRY] = [tagBits("city"), tagBits("country", "region")];
const isCity = ({ spelling: { tags } }: Token) => (tags & CITY) !== 0 && !(tags & COUNTRY);

const isGrammar = ({ spelling: { key, shape } }: Token) =>
  shape !== "X" && key !== "us" && shape !== "A" && cues.FUNCTION_WORDS.has(key);

/** Groups of stretches in reading order, each sorted by `first`. No stretch overlaps one of another group. */
export function* candidatesOf(tokens: Token[]): Generator<Stretch[]> {
  const at = (index: number) => tokens[index] as Token;
  let group: Stretch[] = [];
  let reach = -1;
  for (let first = 0; first < tokens.length; first++) {
    const opener = at(first);
    const ordinal = opener.spelling.shape === "dx" && at(first + 1).spelling.capital;
    if (!ordinal && (!mayBeInName(opener) || isGrammar(opener))) continue;
    const cut = first - (group[0]?.first ?? first) >= MAX_GROUP_TOKENS;
    if (cut || (first > reach && group.length > 0)) {
      if (cut) group = group.filter(({ last }) => last < first);
      yield group;
      group = [];
    }
    for (let last = first, joiners = 0; last < first + MAX_TOKENS && joiners <= 2; last++) {
      const token = at(last);
      const { key, word, shape } = token.spelling;
      // "Acme Corp and Bolt Ltd" are two, as is "Acme Corp of Oslo". "Acme Co Ltd" and "Acme Corp of America" are one.
      const ended = last > first + 1 && ENDS_NAME.has(at(last - 1).spelling.key);
      const ofCountry = key === "of" && !isCity(at(last + 1));
      if (ended && !ofCountry && key !== "," && !cues.LEGAL_FORMS.has(key)) break;
      const closing =
        last > first &&
        joiners === 0 &&
        (shape === "d" ||
          ENDS_NAME.has(key) ||
          (last === first + 1 &&
            !opener.spelling.capital &&
            opener.spelling.tags & GIVEN &&
            shape === "x" &&
            !isEnglish(token.spelling)));
      // "Ban Ki-moon".
      const tail = word && at(last - 1).spelling.text === "-" && at(last - 2).end + 1 === token.start;
      if (last === first || mayBeInName(token) || closing || tail) {
        joiners = 0;
        if (isGrammar(token) || (ordinal && last === first)) continue;
        group.push({ first, last });
        reach = Math.max(reach, last);
      } else if (key === "," && AFTER_COMMA.has(at(last + 1).spelling.key)) continue;
      else if (key === "-" && token.start !== at(last - 1).end) break;
      else if (JOINERS.has(key) || cues.PARTICLES.has(key)) joiners++;
      else break;
    }
  }
  if (group.length > 0) yield group;
}
