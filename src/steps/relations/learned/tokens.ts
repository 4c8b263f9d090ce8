// A file's sentences as tokens, in which each name, date and nationality is one token.
import { schema, xsd } from "../../../rdf/vocabulary.js";
import { localName, namedEntity, tidyName } from "../../entities/entity.js";
import { type Span, withoutOverlaps } from "../../entities/span.js";
import type { EntitiesValue, Entity } from "../../entities/value.js";
import { findDates } from "../../entities/values/dates.js";
import { sentencesOf } from "../sentences.js";
import { COUNTRIES } from "./demonyms.js";
import { hasTag } from "./lexicon.js";
import { groupOf } from "./word-groups.js";

/** Person, organisation, location, date, and an adjective of nationality. */
export type Kind = "P" | "O" | "L" | "D" | "N";

/** What can be an end of a fact. */
export interface Argument {
  kind: Kind;
  /** The same for every mention of one thing. */
  key: string;
  /** Left out for a pronoun with no antecedent. */
  value?: Entity | { literal: string; datatype: string };
  by: "name" | "pronoun" | "noun" | "topic";
}

export interface Token extends Span {
  /** The word in lower case, or the kind of its argument. */
  form: string;
  group: string;
  argument?: Argument;
}

export type ArgumentToken = Token & { argument: Argument };
export const isArgument = (token: Token): token is ArgumentToken => token.argument !== undefined;

export interface Sentence {
  chunk: number;
  /** The whole chunk's. */
  text: string;
  tokens: Token[];
}

export const argumentToken = ({ start, end }: Span, argument: Argument): ArgumentToken => ({
  start,
  end,
  form: argument.kind,
  group: argument.kind,
  argument,
});

const KINDS = new Map<string, Kind>([
  ["Person", "P"],
  ["Organization", "O"],
  ["Place", "L"],
]);

function kindOf({ iri, label, class: type }: Entity): Kind | undefined {
  const kind = KINDS.get(localName(type ?? ""));
  if (kind || iri.startsWith("urn:quadmill:entity:") || !/^\p{Lu}/u.test(label)) return kind;
  // A gazetteer need not say what its entries are.
  const name = label.toLowerCase();
  if (hasTag(name, "country", "region", "city")) return "L";
  return name.includes(" ") && hasTag(name.split(" ", 1)[0] ?? "", "given") ? "P" : "O";
}

function nationality(adjective: string): Argument | undefined {
  const country = COUNTRIES.get(tidyName(adjective));
  const value = country && namedEntity(schema("Place"), country);
  return value ? { kind: "N", key: value.iri, value, by: "name" } : undefined;
}

/** A year that only its place in a span of life shows to be one, as in "(Oslo, 1850 – Bergen, 1920)". */
function bareYear(word: string, after: string): Argument | undefined {
  if (!/^(?:1\d|20)\d\d$/.test(word) || !/^ ?[)–—]/.test(after)) return undefined;
  return { kind: "D", key: word, value: { literal: word, datatype: xsd("gYear") }, by: "name" };
}

/** Hyphens inside words, full stops, quotes and Markdown's marks are no tokens. */
const WORD =
  /(?<=[\p{L}.])['’]s\b|(?<=s)['’](?=\s)|(?:South|North|Sri|Costa|Puerto)\s(?:African|Korean|Lankan|Rican)\b|[\p{L}\p{M}]+|\d+(?:[.,]\d+)*|[,;:()/|&%–—−]|(?<!\p{L})-|-(?!\p{L})/gu;

function addWords(tokens: Token[], text: string, from: number, to: number): void {
  // One character of context, for the "'s" or hyphen that follows a name.
  const offset = Math.max(0, from - 1);
  const stretch = text.slice(offset, to);
  WORD.lastIndex = from - offset;
  for (let match; (match = WORD.exec(stretch));) {
    const [word] = match;
    const [start, end] = [offset + match.index, offset + match.index + word.length];
    const form = /^['’]/.test(word) ? "'s" : /^\d/.test(word) ? "0" : word.toLowerCase();
    const isCapitalised = /^\p{Lu}/u.test(word);
    const argument = isCapitalised ? nationality(word) : bareYear(word, text.slice(end, end + 3));
    if (argument) tokens.push(argumentToken({ start, end }, argument));
    // "No longer" denies nothing: it tells of a fact that has ended.
    else if (form === "longer" && tokens.at(-1)?.form === "no") tokens.pop();
    else if (/^(?:%|pct|percent|cent)$/.test(form)) {
      const share = Number(/([\d.]+)\s*(?:per\s+)?$/.exec(text.slice(Math.max(0, start - 12), start))?.[1]);
      const group = share > 50 ? "MOST" : "SOME";
      tokens.push({ start, end, form: group, group });
    } else {
      const group = form === "0" ? form : groupOf(form, isCapitalised);
      // After an article, a participle is an adjective.
      tokens.push({ start, end, form, group: group === "V" && tokens.at(-1)?.group === "the" ? "w" : group });
    }
  }
}

export function tokenize({ entities, chunks }: EntitiesValue): Sentence[] {
  const named = new Map(
    entities.map((value): [string, Argument | undefined] => {
      const kind = kindOf(value);
      return [value.iri, kind && { kind, key: value.iri, value, by: "name" }];
    }),
  );
  return chunks.flatMap(({ text, mentions }, chunk) => {
    const names = mentions.flatMap((mention) => {
      const name = named.get(mention.entity);
      return name
        ? [argumentToken(mention, nationality(text.slice(mention.start, mention.end)) ?? name)]
        : [];
    });
    const dates = findDates(text).map(({ start, end, literal, datatype }) =>
      argumentToken({ start, end }, { kind: "D", key: literal, value: { literal, datatype }, by: "name" }),
    );
    const found = withoutOverlaps([...names, ...dates]);
    let [next, at] = [0, 0];
    return sentencesOf(text).flatMap(({ start, end }) => {
      const tokens: Token[] = [];
      at = Math.max(at, start);
      for (let token; (token = found[next]) && token.start < end; next++) {
        addWords(tokens, text, at, token.start);
        tokens.push(token);
        at = token.end;
      }
      addWords(tokens, text, at, end);
      return tokens.length > 0 ? [{ chunk, text, tokens }] : [];
    });
  });
}
