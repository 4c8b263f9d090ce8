// Which words of a text stand out. Each pattern has one group, around the whole match.
import { foldText } from "../../fold.js";
import { LETTER, lettersPattern, wordsOf } from "../graph/spelling.js";

const escaped = (text: string) => text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");

/** Any of these, the longest first. A match neither starts nor ends inside a word. */
function anyOf(patterns: string[]): RegExp | undefined {
  const edge = `(?:(?<![${LETTER}])|(?![${LETTER}]))`;
  return patterns.length > 0 ? new RegExp(`${edge}(${patterns.join("|")})${edge}`, "u") : undefined;
}

/** Whatever its case, accents and spacing. */
const loosely = (phrase: string) =>
  foldText(phrase).replace(/[\p{L}\p{N}]+|\s+|./gu, (part) =>
    /^\s/.test(part) ? "\\s+" : /^[\p{L}\p{N}]/u.test(part) ? lettersPattern(part) : escaped(part),
  );

const literally = (phrase: string) => escaped(phrase).replace(/\s+/g, "\\s+");

/** Up to this length a name keeps its case, so that "US" does not mark "us", nor "May" "may". */
const SHORT = 5;

/** Names, or the words that back a fact. Those may run over several paragraphs or cells, which are shown apart. */
export const phraseMarks = (phrases: string[]) =>
  anyOf(
    [...new Set(phrases.flatMap((phrase) => phrase.split(/\n\s*\n|\|/)))]
      .map((phrase) => phrase.replace(/^\s*#+ /, "").trim())
      .filter((phrase) => /[\p{L}\p{N}]/u.test(phrase))
      .sort((a, b) => b.length - a.length)
      .flatMap((phrase) => [literally(phrase), ...(phrase.length > SHORT ? [loosely(phrase)] : [])]),
  );

const ENDINGS = "e|y|e?s|ie[sd]|[a-z]?(?:ed|ings?)|e?ly|e?ments?|(?:at)?ions?";

/** The words of a search. The index finds their other forms too, so "founded" also marks "founding". */
export const wordMarks = (text: string) =>
  anyOf(
    wordsOf(text)
      .sort((a, b) => b.length - a.length)
      .map((word) => {
        if (!/^[a-z]{3,}$/.test(word)) return loosely(word);
        const stem = word.replace(/(?<=...)(ing|ie[sd]|e[sd]|(?<!s)s|e|y)$/, "");
        // "the" is no form of "they".
        return `${loosely(word)}s?|${loosely(stem)}(?:${ENDINGS})${stem.length > 3 || stem === word ? "?" : ""}`;
      }),
  );
