// Postal addresses. Their order differs by country, so this finds a word that marks one, and takes in the
// numbers and names on both sides of it.
import { CALENDAR, FUNCTION_WORDS, PARTICLES, wordSet } from "../entities/names/cues.js";
import { isEnglish, listedKind } from "../entities/names/lexicon.js";
import { type Span, spanOf } from "../entities/span.js";

const MAX_WORDS = 24;

const STREETS = wordSet(`
  street streets st road rd avenue ave av boulevard blvd lane ln drive dr court ct place pl square sq terrace way
  close crescent circle highway hwy parkway alley row mews grove gardens walk trail plaza quay wharf
  rue chemin allée impasse quai calle avenida avda paseo carrer camino rua travessa praça largo via viale piazza
  corso vicolo strada strasse straße str weg platz gasse ul ulica al utca út útja u tér rkp krt cesta trg náměstí
  vei vej gate gata tee põik`);
const STREET_ENDING =
  /..(?:stra(?:ss|ß)e|str|weg|gasse|platz|allee|damm|straat|laan|plein|gracht|vej|gade|stræde|v[ae]i?en|vei|vegen|gat[ae]n?|vägen|väg|gränd|katu|tie|kuja|vegur|braut|stræti)$/;
const UNITS = wordSet("apt apartment suite flat unit box psc apo fpo dpo");
const LEAD_IN =
  /\b(?:address(?:es)?(?: is| to| with)?|(?:lives?|living|lived|located|resides?|meet (?:me|you|us)) (?:at|on)|(?:sen[dt]|ship(?:ped)?|deliver(?:ed)?|mail(?:ed)?|moved?)(?: \w+)? to)[:?\s]*$/i;

interface Token extends Span {
  key: string;
  capital: boolean;
  number: boolean;
}

const isStreet = ({ key }: Token) => STREETS.has(key) || (STREET_ENDING.test(key) && !isEnglish(key));
const isYear = ({ key }: Token) => /^(?:1[89]|20)\d\d$/.test(key);
const isForeign = ({ key, number }: Token) =>
  !number && key.length > 2 && !isEnglish(key) && !CALENDAR.has(key);

/** Whether an address may run from one token on to the next. */
function joined(left: Token, right: Token, text: string): boolean {
  const gap = text.slice(left.end, right.start);
  if (text[right.end] === ":" || gap.length > 8) return false;
  if (gap.startsWith(".")) {
    const short =
      left.number ||
      (left.key.length <= 4 && (isStreet(left) || UNITS.has(left.key))) ||
      left.key.length === 1;
    return short && /^\.[\s,]*$/.test(gap) && !FUNCTION_WORDS.has(right.key) && !gap.includes("\n\n");
  }
  // After a blank line, only a place or a postal code goes on.
  if (/\n\s*\n/.test(gap)) return /^\s+$/.test(gap) && listedKind(right.key) === "Place" && !left.number;
  return /^[\s,#>()]+$/.test(gap);
}

function belongs(token: Token, cased: boolean): boolean {
  if (token.number || UNITS.has(token.key) || PARTICLES.has(token.key) || isStreet(token)) return true;
  if (FUNCTION_WORDS.has(token.key))
    return (
      token.key.length === 2 &&
      token.capital &&
      cased &&
      token.end - token.start === 2 &&
      /^(?:in|or|on|me|hi|ok)$/.test(token.key)
    );
  return token.capital || isForeign(token) || (!cased && token.key.length <= 2);
}

/** Whether these tokens, which all may belong to an address, are one. */
function isAddress(tokens: Token[], text: string): boolean {
  const numbers = tokens.filter((token) => token.number);
  const [first] = tokens;
  if (!first || numbers.length === 0 || numbers.length === tokens.length || tokens.length > MAX_WORDS)
    return false;
  if (LEAD_IN.test(text.slice(Math.max(0, first.start - 40), first.start))) return true;

  const plainNumbers = numbers.filter((token) => !isYear(token));
  return tokens.some((token, at) => {
    const [before, after] = [tokens[at - 1], tokens[at + 1]];
    if (UNITS.has(token.key))
      return after?.number && (tokens.length > 3 || /^(?:apt|o|po)$/.test(before?.key ?? token.key));
    if (isStreet(token)) {
      if (!STREETS.has(token.key)) return before?.number || after?.number;
      const named = [before, after].some((next) => next && !next.number && (next.capital || isForeign(next)));
      const numbered = first.number ? at > 1 || !isEnglish(token.key) : plainNumbers.length > 0;
      return (
        named &&
        numbered &&
        (token.capital || !isEnglish(token.key) || /^(?:street|road|avenue)$/.test(token.key))
      );
    }
    // "Springfield, IL 62704", and "Dobrá 12, 11000 Praha".
    if (/^[A-Z]{2} \d{5}\b/.test(text.slice(token.start, token.start + 9))) return at > 0;
    const coded = plainNumbers.some((number) => number !== after && /^\d{4,6}$/.test(number.key));
    return isForeign(token) && token.capital && after?.number && /^\d{1,4}[a-z]?$/.test(after.key) && coded;
  });
}

export function findAddresses(text: string, others: readonly Span[]): Span[] {
  if (!/\d/.test(text)) return [];
  const tokens = Array.from(
    text.matchAll(/[\p{L}\p{N}][\p{L}\p{M}\p{N}]*(?:[-/][\p{L}\p{M}\p{N}]+)*/gu),
    (match) => ({
      ...spanOf(match),
      key: match[0].toLowerCase(),
      capital: /^[\p{Lu}\p{Lo}]/u.test(match[0]),
      number: /^\d{1,6}(?:[a-z]{0,2}|[-/]\d{1,4}[a-z]?)$/i.test(match[0]),
    }),
  );
  const cased = /\p{Lu}/u.test(text);
  const taken = new Uint8Array(text.length);
  for (const { start, end } of others) taken.fill(1, start, end);
  const groups: Token[][] = [];
  let previous: Token | undefined;
  for (const token of tokens) {
    const member = !taken[token.start] && belongs(token, cased) && !CALENDAR.has(token.key);
    if (member && previous && joined(previous, token, text)) groups.at(-1)?.push(token);
    else if (member) groups.push([token]);
    previous = member ? token : undefined;
  }

  // A long group is a list, whose lines are judged one by one.
  const lines = (group: Token[]) =>
    group.reduce<Token[][]>((found, token, at) => {
      if (at === 0 || text.slice(group[at - 1]?.end, token.start).includes("\n")) found.push([]);
      found.at(-1)?.push(token);
      return found;
    }, []);
  return groups
    .flatMap((group) => (group.length > MAX_WORDS ? lines(group) : [group]))
    .filter((group) => isAddress(group, text))
    .map((group) => {
      // What stands on lines above the street is the addressee, who is found as a name.
      const street = lines(group).find((line) => line.some((token) => token.number || isStreet(token)));
      return { start: street?.[0]?.start ?? 0, end: group.at(-1)?.end ?? 0 };
    });
}
