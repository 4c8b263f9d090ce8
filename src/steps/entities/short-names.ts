// "Okwell", "Zarkos" and "IMF", in a file that names Daniel Okwell, Zarkos Corp and the International Monetary Fund, are those.
import { schema } from "../../rdf/vocabulary.js";
import { foldName } from "./entity.js";
import { acronymsOf, coreOf, shortFormsOf } from "./short-forms.js";
import type { Span } from "./span.js";
import type { Entity } from "./value.js";

export interface Passage {
  text: string;
  found: (Span & { entity?: Entity })[];
}

const KINDS = new Map((["Person", "Organization"] as const).map((kind) => [schema(kind), kind]));
/** A short form that more names than this share is short for none of them. */
const MAX_BEARERS = 8;

interface Full {
  entity: Entity;
  name: string;
  words: string[];
  forms: string[];
  /** Only a headline has it, and nothing shows where it ends. */
  inDoubt: boolean;
}

/** The one that the others are short for, or else the one that has no more than a legal form added. */
function chosen(bearers: Full[], short: string): Full | undefined {
  if (bearers.length < 2) return bearers[0];
  if (bearers.length > MAX_BEARERS) return undefined;
  const fullestOf = (some: Full[]) =>
    some.find((full) =>
      some.every((other) => other.entity.iri === full.entity.iri || full.forms.includes(other.name)),
    );
  return fullestOf(bearers.filter(({ words }) => coreOf(words).join(" ") === short)) ?? fullestOf(bearers);
}

/** Gives the entity that a name is short for, if only one of its class in these passages fits. */
export function fullNames(
  passages: Passage[],
): (text: string, name: Span, entity?: Entity) => Entity | undefined {
  const bearers = new Map<string, Full[]>();
  const defined = new Map<string, Full>();
  const fulls = new Map<string, Full>();
  const keyOf = (entity: Entity | undefined, name: string) => `${KINDS.get(entity?.class ?? "")} ${name}`;

  // The first letters of what may be acronyms.
  const capitals = new Set<string | undefined>();
  for (const { found } of passages) {
    for (const { entity } of found)
      if (entity && !/\p{Ll}/u.test(entity.label)) capitals.add(foldName(entity.label)[0]);
  }

  for (const { text, found } of passages) {
    for (const { start, end, entity } of found) {
      const kind = KINDS.get(entity?.class ?? "");
      if (!entity || !kind) continue;
      const name = foldName(text.slice(start, end));
      let full = fulls.get(keyOf(entity, name));
      if (!full) {
        const words = name.split(" ");
        full = {
          entity,
          name,
          words,
          forms: shortFormsOf(words, kind),
          inDoubt: coreOf(words).length === words.length,
        };
        fulls.set(keyOf(entity, name), full);
        // Two initials fit by chance too often.
        const acronyms =
          kind === "Organization" && words.length > 1 && capitals.has(name[0])
            ? acronymsOf(words).filter(({ length }) => length > 2)
            : [];
        for (const form of [...full.forms, ...acronyms.map((acronym) => `(${acronym})`)]) {
          const known = bearers.get(keyOf(entity, form)) ?? [];
          if (known.length <= MAX_BEARERS) bearers.set(keyOf(entity, form), [...known, full]);
        }
      }
      if (/\p{Ll}/u.test(text.slice(start, end))) full.inDoubt = false;
      // Acme Corp (AC), Acme Corp <ACM> or Acme Corp ("Acme").
      const [, short = ""] =
        /^\.?\s*[(<]["“]?(\p{Lu}[\p{L}&.-]{1,11})["”]?[)>]/u.exec(text.slice(end, end + 24)) ?? [];
      if (!short) continue;
      const letters = foldName(short).replace(/\P{L}/gu, "");
      if (kind === "Organization" && letters.length < name.length && isAbbreviation(letters, name))
        defined.set(keyOf(entity, foldName(short)), full);
    }
  }

  function fuller(entity: Entity | undefined, name: string, inCapitals: boolean): Full | undefined {
    const key = keyOf(entity, name);
    const fitting = bearers.get(key) ?? (inCapitals ? bearers.get(keyOf(entity, `(${name})`)) : undefined);
    return defined.get(key) ?? chosen(fitting?.filter(({ inDoubt }) => inCapitals || !inDoubt) ?? [], name);
  }

  return (text, { start, end }, entity) => {
    if (!KINDS.has(entity?.class ?? "")) return undefined;
    const written = text.slice(start, end);
    const full = fuller(entity, foldName(written), !/\p{Ll}/u.test(written));
    // Mrs Okwell is likely to be someone else.
    if (!full || /\b(?:Mrs|Lady)\.?\s$/i.test(text.slice(Math.max(0, start - 8), start))) return undefined;
    return (fuller(entity, full.name, false) ?? full).entity;
  };
}

/** Whether these letters are in the name in this order, and start it. */
function isAbbreviation(letters: string, name: string): boolean {
  let at = 0;
  return letters[0] === name[0] && [...letters].every((letter) => (at = name.indexOf(letter, at) + 1) > 0);
}
