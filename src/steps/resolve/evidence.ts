// What one file tells of its names. It is all that resolving the graph needs of the file.
import { foldName, tidyName } from "../entities/entity.js";
import { NAME_KINDS, type NameKind } from "../entities/span.js";
import type { EntitiesValue, Entity } from "../entities/value.js";

export interface NameInFile {
  /** Folded, as the entity's IRI has it. */
  name: string;
  kind: NameKind;
  label: string;
  /** How strongly the file speaks for that class: 10 for each sure mention, up to 30. */
  weight: number;
  /** What else the file calls it, such as an acronym. */
  aliases: string[];
}

export interface Evidence {
  names: NameInFile[];
  /** Pairs of names that the file shows to be two things. */
  apart: [string, string][];
  /** Names that are the user's own labels or surrogates here, and so are never merged anywhere. */
  fixed: string[];
}

const MAX_WEIGHT = 30;
const NAME_IRI = new RegExp(`^urn:quadmill:entity:(${NAME_KINDS.join("|")}):(.+)$`);

function parse(iri: string): { kind: NameKind; name: string } | undefined {
  const [, kind, name] = NAME_IRI.exec(iri) ?? [];
  return name === undefined ? undefined : { kind: kind as NameKind, name: decodeURIComponent(name) };
}

/** Only such names could be taken for one, so only theirs is worth noting that they are two. */
function areAlike(a: string, b: string): boolean {
  const [first, second] = [a.split(" "), b.split(" ")];
  return first.length === 1 || second.length === 1 || first.some((word) => second.includes(word));
}

export function evidenceOf(
  found: EntitiesValue | undefined,
  facts: { subject: Entity; object: Entity | object }[],
): Evidence {
  const fixed = new Set(found?.fixed);
  const names = new Map<string, NameInFile>();
  const pairs = facts.flatMap(({ subject, object }) => ("iri" in object ? [[subject, object] as const] : []));
  // A language model may name entities that no earlier step found.
  for (const { iri, label } of [
    ...(found?.entities ?? []),
    ...facts.map(({ subject }) => subject),
    ...pairs.flat(),
  ]) {
    const parsed = fixed.has(iri) || names.has(iri) ? undefined : parse(iri);
    if (parsed) names.set(iri, { ...parsed, label, weight: 0, aliases: [] });
  }
  for (const { text, mentions } of found?.chunks ?? []) {
    for (const { entity, start, end, confidence = 1 } of mentions) {
      const named = names.get(entity);
      if (!named) continue;
      named.weight = Math.min(MAX_WEIGHT, named.weight + Math.round(10 * confidence));
      const written = tidyName(text.slice(start, end));
      // A person's first name alone says nothing outside its file.
      if (named.kind !== "Person" && foldName(written) !== named.name && !named.aliases.includes(written))
        named.aliases.push(written);
    }
  }
  for (const named of names.values()) named.weight ||= 10;

  // A fact joins two things: a parent and its subsidiary, a father and his son.
  const apart = pairs.flatMap(([a, b]) => {
    const [one, other] = [names.get(a.iri)?.name, names.get(b.iri)?.name];
    return one && other && one !== other && areAlike(one, other) ? [`${one}\n${other}`] : [];
  });
  // A surname that this file's own reading did not give to its bearer, as in "Mrs Okwell", is someone else's.
  const people = [...names.values()].filter(({ kind }) => kind === "Person").map(({ name }) => name);
  const surnames = new Set(people.filter((name) => !name.includes(" ")));
  for (const name of people) {
    const surname = name.slice(name.lastIndexOf(" ") + 1);
    if (surname !== name && surnames.has(surname)) apart.push(`${surname}\n${name}`);
  }
  return {
    names: [...names.values()],
    apart: [...new Set(apart)].map((pair) => pair.split("\n") as [string, string]),
    fixed: [...new Set([...fixed].flatMap((iri) => parse(iri)?.name ?? []))],
  };
}
