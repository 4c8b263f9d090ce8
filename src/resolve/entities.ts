// From names and the links between them to entities, and what the graph says of each.
import type { Tallies } from "../ledger/tables/names.js";
import { stringTerm, type Triple } from "../rdf/statement.js";
import { owl, qm, rdf, rdfs, schema, skos } from "../rdf/vocabulary.js";
import { entityIri } from "../steps/entities/entity.js";
import { kindOf, type Link, type Named } from "./match.js";

export interface Member extends Named, Link {
  /** The resource that `link` has for its form. */
  target?: string;
  /** Whether that resource has this very form as a label, and not one with another legal form. */
  isLabel?: boolean;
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

  const claims = new Map(
    [...new Set(groups.values())].map((group) => [group, claimOf(group, byName, absent)]),
  );
  // Names that were kept apart must not meet again in one resource. The weaker claim to it is dropped.
  const outdone = new Set<Claim>();
  const pairs = [
    ...linked.map(({ name, parent }) => [name, parent!]),
    ...names.flatMap((name) => decided("different", name).map((other) => [name, other])),
  ];
  for (const pair of pairs) {
    const [firmer, weaker] = pair.map((name) => claims.get(groups.get(name)!)!).sort(firmerFirst);
    if (firmer !== weaker && firmer!.target === weaker!.target) outdone.add(weaker!);
  }
  return [...claims.values()].flatMap((claim) =>
    claim.members.length > 0
      ? entityOf(claim.members, outdone.has(claim) ? undefined : claim.target, joinedBy, byName)
      : [],
  );
}

/** A group of names, and the resource that `link` gives them. */
interface Claim {
  members: Member[];
  target: string | undefined;
  /** 2 if a decision names the resource's label, 1 if a file does, and otherwise 0. */
  firmness: number;
}

function claimOf(
  group: Set<string>,
  byName: Map<string, Member>,
  absent: Map<string, string | undefined>,
): Claim {
  const names = [...group].sort();
  const members = names.flatMap((name) => byName.get(name) ?? []);
  const decidedTargets = names.flatMap((name) => absent.get(name) ?? []);
  const target = members.toSorted(fuller).find((member) => member.target)?.target ?? decidedTargets[0];
  const isLabel = members.some((member) => member.isLabel && member.target === target);
  return { members, target, firmness: target && decidedTargets.includes(target) ? 2 : Number(isLabel) };
}

const firmerFirst = (a: Claim, b: Claim) =>
  b.firmness - a.firmness || compare(a.members[0]?.name ?? "", b.members[0]?.name ?? "");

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
  target: string | undefined,
  joinedBy: Map<string, Link>,
  byName: Map<string, Member>,
): ResolvedEntity {
  const kind = kindOf(members);
  const head = members.toSorted(fuller)[0]!;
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
    const isLinked = target && (member.target || !link);
    for (const own of tallies.class.keys()) {
      const iri = entityIri(own, name);
      if (iri === node) continue;
      say(iri, owl("sameAs"), `<${node}>`);
      say(iri, qm("spelling"), stringTerm(bestLabel(tallies)));
      say(iri, qm("mergeReason"), stringTerm(isLinked ? "link" : (link?.reason ?? "class")));
      if (partner && !isLinked) say(iri, qm("mergedWith"), stringTerm(bestLabel(partner.tallies)));
    }
  }
  return { head: head.name, node, members: members.map(({ name }) => name), triples: [...new Set(triples)] };
}
