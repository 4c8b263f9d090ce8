// From names and the links between them to entities, and what the graph says of each.
import type { Tallies } from "../ledger/tables/names.js";
import { stringTerm, type Triple } from "../rdf/statement.js";
import { owl, qm, rdf, rdfs, schema, skos } from "../rdf/vocabulary.js";
import { entityIri } from "../steps/entities/entity.js";
import { kindOf, type Link, type Named } from "./match.js";

export interface Member extends Named, Link {
  /** The resource that `link` has for its form. */
  target?: string;
}

export interface ResolvedEntity {
  /** Its fullest name. */
  head: string;
  node: string;
  members: string[];
  triples: Triple[];
}

/** The names that the user's decisions give for a name. */
export type Decided = (verdict: "same" | "different", name: string) => string[];

const compare = (a: string, b: string) => (a < b ? -1 : Number(a > b));

/**
 * `members` are all the names that links and decisions connect. `absent` are names that only decisions have,
 * each with its resource if it has one. They still pass a decision on.
 */
export function entitiesOf(
  members: Member[],
  absent: Map<string, string | undefined>,
  decided: Decided,
): ResolvedEntity[] {
  const byName = new Map(members.map((member) => [member.name, member]));
  const names = [...byName.keys(), ...absent.keys()].sort();
  const groups = new Map(names.map((name) => [name, new Set([name])]));
  const joinedBy = new Map<string, Link>();
  const join = (name: string, other: string, reason: string) => {
    const [own, its] = [groups.get(name)!, groups.get(other)!];
    if (own === its) return;
    for (const each of own) groups.set(each, its.add(each));
    for (const [one, parent] of [
      [name, other],
      [other, name],
    ] as const)
      if (!joinedBy.has(one) || one === name) joinedBy.set(one, { parent, reason });
  };
  const targetsOf = (group: Set<string>) =>
    new Set([...group].sort().flatMap((name) => byName.get(name)?.target ?? absent.get(name) ?? []));
  const keptApart = (own: Set<string>, its: Set<string>) =>
    [...own].some((name) =>
      [...decided("different", name), ...(byName.get(name)?.tallies.apart.keys() ?? [])].some((other) =>
        its.has(other),
      ),
    ) || new Set([...targetsOf(own), ...targetsOf(its)]).size > 1;

  for (const name of names) for (const other of decided("same", name)) join(name, other, "decision");
  // Spellings first: they are the surest.
  const linked = members.filter(({ parent }) => parent !== null);
  linked.sort(
    (a, b) => Number(b.reason === "spelling") - Number(a.reason === "spelling") || compare(a.name, b.name),
  );
  for (const { name, parent, reason } of linked)
    if (!keptApart(groups.get(name)!, groups.get(parent!)!)) join(name, parent!, reason!);

  return [...new Set(groups.values())].flatMap((group) => {
    const own = [...group].sort().flatMap((name) => byName.get(name) ?? []);
    return own.length > 0 ? entityOf(own, [...targetsOf(group)][0], joinedBy, byName) : [];
  });
}

/** It does not depend on how many files have each name, so that a further file seldom changes an IRI. */
function fuller(a: Member, b: Member): number {
  const measures = ({ form, name }: Member) => [
    form.split(" ").length,
    form.length,
    // A title or "the" makes a name longer, but no fuller.
    -Math.max(0, name.split(/[ -]/).length - form.split(" ").length),
    name.normalize("NFD").length,
  ];
  const [first, second] = [measures(a), measures(b)];
  return second.map((value, index) => value - first[index]!).find(Boolean) ?? compare(a.name, b.name);
}

/** Not in capitals if any file has it otherwise, and then as most files write it. */
function bestLabel({ label }: Tallies): string {
  const inCapitals = (text: string) => Number(!/\p{Ll}/u.test(text));
  return [...label].sort(
    ([a, aFiles], [b, bFiles]) => inCapitals(a) - inCapitals(b) || bFiles - aFiles || compare(a, b),
  )[0]![0];
}

function entityOf(
  members: Member[],
  anyTarget: string | undefined,
  joinedBy: Map<string, Link>,
  byName: Map<string, Member>,
): ResolvedEntity {
  const kind = kindOf(members);
  const head = members.toSorted(fuller)[0]!;
  const target = members.toSorted(fuller).find((member) => member.target)?.target ?? anyTarget;
  const node = target ?? entityIri(kind, head.name);
  const triples: Triple[] = [];
  const say = (subject: string, predicate: string, term: string) =>
    triples.push(`<${subject}> <${predicate}> ${term}`);

  say(node, rdf("type"), `<${schema(kind)}>`);
  // A resource of the user's may have a preferred label of its own.
  if (!target) say(node, skos("prefLabel"), stringTerm(bestLabel(head.tallies)));
  for (const member of members) {
    const { name, tallies } = member;
    for (const alias of tallies.alias.keys()) say(node, rdfs("label"), stringTerm(alias));
    const link = member === head ? undefined : joinedBy.get(name);
    const partner = link?.parent && byName.get(link.parent);
    for (const own of tallies.class.keys()) {
      const iri = entityIri(own, name);
      if (iri === node) continue;
      say(iri, owl("sameAs"), `<${node}>`);
      say(iri, qm("spelling"), stringTerm(bestLabel(tallies)));
      say(
        iri,
        qm("mergeReason"),
        stringTerm(member.target || (target && !link) ? "link" : (link?.reason ?? "class")),
      );
      if (partner && !member.target) say(iri, qm("mergedWith"), stringTerm(bestLabel(partner.tallies)));
    }
  }
  return { head: head.name, node, members: members.map(({ name }) => name), triples: [...new Set(triples)] };
}
