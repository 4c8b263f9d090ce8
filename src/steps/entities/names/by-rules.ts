// Finds names in English text with no model: by capitals, word lists and the words around them.
import type { Name, NameKind } from "../span.js";
import { byContext, byShape, byWords, isProper, type Verdict } from "./classify.js";
import { isEnglish, isGivenName, isRareEnglish, isSurname } from "./lexicon.js";
import { phraseOf, type Run, runsOf } from "./runs.js";

/** The names in each of one file's texts. What one text shows about a name applies to all of them. */
export function namesByRules(texts: readonly string[]): Name[][] {
  const known = new Map<string, NameKind>();
  const learn = (phrase: string, kind: NameKind) => known.has(phrase) || known.set(phrase, kind);

  const passages = texts.map((text) => ({
    text,
    runs: Array.from(runsOf(text), (run) => ({ run, verdict: byWords(run) })),
  }));
  // Firmer evidence comes first, and is then used for every other occurrence of the name.
  const decide = (judge: (run: Run, text: string) => Verdict) => {
    for (const { text, runs } of passages) {
      for (const found of runs) {
        const phrase = phraseOf(found.run.words);
        const ordinary = found.run.opens && isEnglish(phrase) && known.get(phrase) === "Person";
        found.verdict ??= (ordinary ? undefined : known.get(phrase)) ?? judge(found.run, text);
        if (!found.verdict || found.verdict === "none") continue;
        for (const form of [phrase, ...shortForms(found.run, found.verdict, text)])
          learn(form, found.verdict);
      }
    }
  };
  const nothing = () => undefined;
  for (const judge of [nothing, byContext, nothing, byShape, nothing]) decide(judge);

  return passages.map(({ runs }) =>
    runs.flatMap(({ run: { start, end, words, opens }, verdict }) => {
      if (verdict) return verdict === "none" ? [] : [{ start, end, kind: verdict }];
      if (opens && isRareEnglish(phraseOf(words))) return [];
      return words.some((word) => isProper(word) && /\p{Ll}|.{6}/u.test(word.text)) ? [{ start, end }] : [];
    }),
  );
}

/** What else the file may call it: a surname, a company's first word, an acronym in brackets. */
function shortForms({ words, end }: Run, kind: NameKind, text: string): string[] {
  const [first, last] = [words[0], words.at(-1)];
  if (!first || !last || first === last) return [];
  if (kind === "Person") return [last.key, first.key].filter((key) => key.length > 2);
  const [, acronym] = /^ \((\p{Lu}{2,8})\)/u.exec(text.slice(end, end + 12)) ?? [];
  const distinctive =
    kind === "Organization" && isProper(first) && !isGivenName(first.key) && !isSurname(first.key);
  return [...(acronym ? [acronym.toLowerCase()] : []), ...(distinctive ? [first.key] : [])];
}
