// Fills the templates with names, and gives each sentence as a labelled text.
import { COUNTRIES } from "../../dist/steps/relations/learned/demonyms.js";
import { CLOSINGS, DESCRIPTIONS, OPENINGS, PHRASES, TEMPLATES } from "./templates.js";

const list = (text) => text.split(/,\s*/);
const NAMES = {
  given: list("Anna, Peter, Maria, John, Li, Omar, Susan, David, Priya, Carlos, Ingrid, Robert"),
  family: list(
    "Reed, Novak, Stone, Okafor, Weiss, Tanaka, Moreau, Silva, Grant, Larsen, Patel, Quinn, Dale, Ross",
  ),
  first: list(
    "Arden, Belmar, Corvex, Dunmore, Elgin, Fairway, Garnet, Halden, Ixora, Juniper, Kestrel, Lumen",
  ),
  second: list("Corp, Inc, Ltd, Group, Systems, Bank, Holdings, Energy, AG, Foods, Capital, Partners"),
  city: list("Oslo, Houston, Leeds, Lyon, Osaka, Denver, Porto, Chicago, Milan, Eastwick, Marlow, Tulsa"),
  land: list("Norway, Texas, France, Japan, Ohio, Brazil, Canada, Bavaria, California, Italy, Kenya"),
  date: list("1987, 1998, 2004, 2019, March 2021, June 1995, 4 May 2016, 17 April 2025"),
};

function expand(source, pick) {
  const choose = (_, options) => pick(options.split(/\|(?:\n\s*)?/));
  let text = source;
  for (let last; text !== last;) {
    last = text;
    text = text.replace(/\$([a-z]+)/g, (_, name) => PHRASES[name]).replace(/\[([^[\]]*)\]/g, choose);
  }
  return text;
}

function invent([template, stated], random) {
  const { pick, chance } = random;
  let facts = stated ? stated.split("; ") : [];
  let fresh = 10;
  const decorate = (_, slot, marks) => {
    if (marks.includes("*") && chance(0.35)) {
      const more = Array.from({ length: pick([1, 1, 2, 3]) }, () => slot[0] + fresh++);
      const ofSlot = facts.filter((fact) => fact.split(" ").includes(slot));
      facts.push(...more.flatMap((other) => ofSlot.map((fact) => fact.replace(slot, other))));
      return `${[slot, ...more.slice(0, -1)].join(", ")}${pick(["", "", ","])} and ${more.at(-1)}`;
    }
    if (marks === "*" || chance(0.6)) return slot;
    const fitting = DESCRIPTIONS[slot[0]].filter(([words]) => !marks.includes("<") || words.endsWith("X"));
    const number = fresh++;
    const [words, fact] = pick(fitting).map((part) =>
      part.replace(/\bX\b/, slot).replace(/(?<=[POLN])7/g, number),
    );
    if (fact) facts.push(fact);
    return expand(words, pick);
  };
  const body = expand(template, pick).replace(/\b([POL]\d)([*+<]+)/g, decorate);
  const closing = expand(CLOSINGS, pick).replace(/(?<=[POL])9/g, "6");
  const marked = `${expand(OPENINGS, pick)} ${body}${closing}.`
    .replace(/\s+/g, " ")
    .replace(/[ ,]*([,.;])(?!\d)/g, "$1")
    .trim();

  const isContainer = (slot) => facts.some((fact) => fact.endsWith(`containedInPlace ${slot}`));
  const places = pick([NAMES.city, NAMES.city, NAMES.land]);
  const hasContainer = stated.includes("containedInPlace");
  const namers = {
    P: () => `${pick(NAMES.given)} ${pick(NAMES.family)}`,
    O: () => `${pick(NAMES.first)} ${pick(NAMES.second)}`,
    L: (slot) => pick(isContainer(slot) ? NAMES.land : hasContainer ? NAMES.city : places),
    D: () => pick(NAMES.date),
    N: () => pick([...COUNTRIES.keys()]),
  };
  const [spans, used] = [new Map(), new Set()];
  let text = "";
  for (const [index, part] of marked.split(/\b([POLDN]\d+)\b/).entries()) {
    let words = part;
    if (index % 2 === 1) {
      do words = namers[part[0]](part);
      while (used.has(words));
      used.add(words);
      spans.set(part, { start: text.length, end: text.length + words.length, kind: part[0] });
    }
    text += words;
  }
  facts = facts
    .map((fact) => fact.split(" "))
    .filter(([subject, , object]) => spans.has(subject) && spans.has(object));
  return {
    text,
    names: [...spans.values()].filter(({ kind }) => "POL".includes(kind)),
    facts: facts.map(([subject, property, object]) => ({
      subject: spans.get(subject),
      property,
      object: spans.get(object),
    })),
  };
}

export const inventedTexts = (each, random) =>
  TEMPLATES.flatMap((template) => Array.from({ length: each }, () => invent(template, random)));
