// Which of a text's translations the reader gets.

const TAGS = navigator.languages.map((tag) => tag.toLowerCase());
const baseOf = (tag: string) => tag.replace(/-.*/, "");
/** The browser's languages, best first. "" is text with no tag, which is more often the original than a second choice. */
const LANGUAGES = [...new Set([baseOf(TAGS[0] ?? "en"), "", ...TAGS.map(baseOf), "en"])]
  .filter((language) => /^[a-z]*$/.test(language))
  .slice(0, 8);

/** Lower is better. Within a language, the reader's own region comes first. */
export function languageRank(tag = ""): number {
  const lower = tag.toLowerCase();
  const place = LANGUAGES.indexOf(baseOf(lower));
  const region = TAGS[0] === lower ? 0 : baseOf(lower) === lower ? 1 : 2;
  return (place < 0 ? LANGUAGES.length : place) * 3 + region;
}

/** The same order, as a SPARQL expression that gives one digit as text. */
export const languageRankOf = (literal: string) =>
  LANGUAGES.reduceRight((rest, language, rank) => {
    const fits = language ? `LANGMATCHES(LANG(${literal}), "${language}")` : `LANG(${literal}) = ""`;
    return `IF(${fits}, "${rank}", ${rest})`;
  }, '"9"');
