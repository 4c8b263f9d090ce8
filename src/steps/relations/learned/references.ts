// What "she", "its" and "the company" stand for.
import type { Span } from "../../entities/span.js";
import type { EntitiesValue, Entity } from "../../entities/value.js";
import { governorOf, isSubject } from "./grammar.js";
import { type Gender, usualGender } from "./lexicon.js";
import { type Argument, argumentToken, type Sentence, type Token, tokenize } from "./tokens.js";
import { type Article, articleOf } from "./topic.js";

export interface Reference extends Span {
  entity: Entity;
}

export interface Reading {
  /** Each reference is an argument. "His" is two tokens, as "Hall's" is. */
  sentences: Sentence[];
  article?: Article;
}

const GENDERS = new Map<string, Gender>([
  ...["he", "him", "his"].map((word) => [word, "he"] as const),
  ...["she", "her"].map((word) => [word, "she"] as const),
]);

const BUSINESS =
  /^(?:company|firm|corporation|business|group|startup|carrier|retailer|insurer|manufacturer)$/;
/** These must be part of the name, except in an article about the organisation. */
const INSTITUTION =
  /^(?:bank|university|college|school|airline|party|band|club|team|agency|association|society|institute|foundation|council|committee|commission|ministry|department|museum|hospital|union|organi[sz]ation|label|charity|fund)$/;
const NO_BUSINESS =
  /\b(?:university|college|school|party|ministry|department|council|committee|commission|court|government|union|congress|senate|parliament|exchange|agency|administration|reserve|reuters?)\b/i;

/** How many sentences back an antecedent may be. */
const REACH = { pronoun: 2, noun: 5 };
const MAX_REMEMBERED = 40;

interface Antecedent {
  argument: Argument;
  sentence: number;
  isSubject: boolean;
}

const labelOf = ({ value }: Argument) => (value && "label" in value ? value.label.toLowerCase() : "");

/** Who and what the text has spoken of so far. */
class Discourse {
  sentence = 0;
  /** The last sentence brought up something with no name, as in "Acme makes a pump. It was sold by Bolt." */
  spokeOfThing = false;
  private readonly recent: Antecedent[] = [];
  private readonly genders = new Map<string, Gender>();

  constructor(private readonly article: Article | undefined) {}

  note(argument: Argument, isSubject: boolean, before: string | undefined): void {
    if (!argument.value || (argument.kind !== "P" && argument.kind !== "O")) return;
    if (/^(?:mr|sir|lord)$/.test(before ?? "")) this.genders.set(argument.key, "he");
    if (/^(?:mrs|ms|miss|lady)$/.test(before ?? "")) this.genders.set(argument.key, "she");
    this.recent.unshift({ argument, isSubject, sentence: this.sentence });
    if (this.recent.length > MAX_REMEMBERED) this.recent.pop();
  }

  /** Nearest first. */
  private within(sentences: number, fits: (argument: Argument) => boolean): Antecedent[] {
    return this.recent.filter((one) => this.sentence - one.sentence <= sentences && fits(one.argument));
  }

  private genderOf(person: Argument): Gender | undefined {
    const given = labelOf(person).split(" ", 1)[0] ?? "";
    const listed = usualGender(given);
    return this.genders.get(person.key) ?? (person === this.article?.topic ? undefined : listed);
  }

  person(gender: Gender, isPossessive: boolean): Argument | undefined {
    const fits = (one: Argument) => one.kind === "P" && (this.genderOf(one) ?? gender) === gender;
    const near = this.within(REACH.pronoun, fits);
    const here = near.filter(({ sentence }) => sentence === this.sentence);
    const topic = this.article?.topic;
    const found =
      here.find(({ isSubject }) => isSubject)?.argument ??
      (isPossessive ? here[0]?.argument : undefined) ??
      (topic && fits(topic) ? topic : undefined) ??
      (near.find(({ isSubject, sentence }) => isSubject && sentence === near[0]?.sentence) ?? near[0])
        ?.argument;
    if (found) this.genders.set(found.key, gender);
    return found;
  }

  /** "It" may be anything, so only an organisation that was a subject just now will do. */
  it(isPossessive: boolean, opensSentence: boolean): Argument | undefined {
    const near = this.within(1, ({ kind }) => kind === "O");
    const here = near.filter(({ sentence }) => sentence === this.sentence);
    const own = here.find(({ isSubject }) => isSubject) ?? (isPossessive ? here[0] : undefined);
    if (own) return own.argument;
    if (this.article) return this.topicOrganization();
    return opensSentence ? near.findLast(({ isSubject }) => isSubject)?.argument : undefined;
  }

  topicOrganization(): Argument | undefined {
    return this.article?.topic?.kind === "O" ? this.article.topic : undefined;
  }

  organization(noun: string): Argument | undefined {
    const isNamed = (one: Argument) => one.kind === "O" && labelOf(one).includes(noun);
    const isBusiness = (one: Argument) => one.kind === "O" && !NO_BUSINESS.test(labelOf(one));
    const topic = this.topicOrganization();
    const mayBeAny = BUSINESS.test(noun) || /^(?:band|club|team|airline|label)$/.test(noun);
    const named = BUSINESS.test(noun) ? [] : this.within(REACH.noun, isNamed);
    if (topic && (isNamed(topic) || named.length === 0)) return topic;
    const near = named.length === 0 && mayBeAny ? this.within(REACH.noun, isBusiness) : named;
    // The latest sentence that had one as its subject, and of that sentence the main clause.
    const latest = near.find(({ isSubject }) => isSubject)?.sentence;
    const subject = near.findLast(({ isSubject, sentence }) => isSubject && sentence === latest);
    const isOnly = near.every(({ argument }) => argument.key === near[0]?.argument.key);
    return (subject ?? (isOnly ? near[0] : undefined))?.argument;
  }
}

/** In "the company car" and "the bank of the river", nobody is referred to. */
const endsPhrase = (next: Token | undefined) =>
  !next ||
  (next.group !== "of" &&
    !["O", "Cap"].includes(next.group) &&
    !(
      next.group === "w" &&
      /^(?:car|account|policy|name|website|logo|holiday|loan|rate|level|meeting|call|picnic|store|plan|side|unit)s?$/.test(
        next.form,
      )
    ));

function resolve({ tokens }: Sentence, discourse: Discourse): Token[] {
  const resolved: Token[] = [];
  const refer = (
    span: Span,
    kind: "P" | "O",
    by: "pronoun" | "noun",
    to: Argument | undefined,
    key: string,
  ) => resolved.push(argumentToken(span, { kind, by, key: to?.key ?? `?${key}`, value: to?.value }));

  for (let at = 0; at < tokens.length; at++) {
    const [token, next] = [tokens[at] as Token, tokens[at + 1]];
    const { form, argument } = token;
    const gender = GENDERS.get(form);
    const isPossessive =
      /^(?:his|its|their)$/.test(form) || (form === "her" && /^[wA-Z0]/.test(next?.group ?? ""));
    const noun = form === "the" && next && !next.argument ? next.form : "";
    let [found, subject]: [Argument | undefined, boolean] = [undefined, false];

    if (argument) {
      resolved.push(token);
      // In "Acme told the court it had paid", the court only listens.
      const listens = tokens.slice(Math.max(0, at - 2), at).some(({ form }) => form === "told");
      [found, subject] = [argument, !listens && isSubject(tokens, at)];
    } else if (gender) {
      found = discourse.person(gender, isPossessive);
      subject = form === gender;
      refer(token, "P", "pronoun", found, gender);
    } else if (form === "it" || form === "its" || form === "they" || form === "their") {
      const opens = governorOf(tokens, at) === "^" || governorOf(tokens, at) === ",";
      const mayBeThing = next?.group === "BE" && discourse.spokeOfThing;
      found = form.startsWith("it")
        ? discourse.it(isPossessive, opens && !mayBeThing)
        : discourse.topicOrganization();
      subject = opens && !isPossessive;
      refer(token, "O", "pronoun", found, "it");
    } else if (next && (BUSINESS.test(noun) || INSTITUTION.test(noun)) && endsPhrase(tokens[at + 2])) {
      found = discourse.organization(noun);
      subject = governorOf(tokens, at++) === "^";
      refer({ start: token.start, end: next.end }, "O", "noun", found, noun);
    } else resolved.push(token);

    if (isPossessive) resolved.push({ start: token.end, end: token.end, form: "'s", group: "'s" });
    if (found) discourse.note(found, subject, tokens[at - 1]?.form);
  }
  discourse.sentence++;
  discourse.spokeOfThing = tokens.some(
    ({ form }, at) => /^an?$/.test(form) && !/^(?:BE|as|[,(])$/.test(tokens[at - 1]?.group ?? ""),
  );
  return resolved;
}

const readings = new WeakMap<EntitiesValue, Reading>();

export function read(value: EntitiesValue): Reading {
  const known = readings.get(value);
  if (known) return known;
  const plain = tokenize(value);
  // Passages about different subjects are different texts: "she" in one ticket is no one in another.
  const aboutOf = (sentence?: Sentence) => sentence && value.chunks[sentence.chunk]?.about;
  const article = aboutOf(plain[0]) === aboutOf(plain.at(-1)) ? articleOf(plain) : undefined;
  let discourse = new Discourse(article);
  const sentences = plain.map((sentence, index) => {
    if (aboutOf(sentence) !== aboutOf(plain[index - 1])) discourse = new Discourse(article);
    return { ...sentence, tokens: resolve(sentence, discourse) };
  });
  readings.set(value, { sentences, article });
  return { sentences, article };
}

/** For each chunk, in reading order, the pronouns and phrases such as "the company" that stand for an entity. */
export function referencesOf(value: EntitiesValue): Reference[][] {
  const references = value.chunks.map((): Reference[] => []);
  for (const { chunk, tokens } of read(value).sentences) {
    for (const { start, end, argument } of tokens) {
      if (argument?.value && argument.by !== "name" && "iri" in argument.value)
        references[chunk]?.push({ start, end, entity: argument.value });
    }
  }
  return references;
}
