// From a name or an IRI to the one entity that it means.
import { Refusal } from "../errors.js";
import { stringTerm } from "../rdf/statement.js";
import { qm } from "../rdf/vocabulary.js";
import { entityIri, foldName, tidyName } from "../steps/entities/entity.js";
import type { Thing } from "../workspace/lookup-api.js";
import { EntityRefusal } from "./refusal.js";
import { compare, distinct, iriTerm, isIri, isNode, type Select, selectEach, values } from "./select.js";
import { nameKey, spellingPattern } from "./spelling.js";
import { compact, loadProperties, loadThings, NAMING, namesOf } from "./things.js";

const MAX_NAME_CHARS = 2000;
const MAX_MATCHES = 200;
const MAX_CANDIDATES = 10;
const MAX_IRIS = 200;
/** The classes in the IRIs that `entities` gives to names. */
const KINDS = ["Organization", "Person", "Place"];

export interface Found {
  iri: string;
  /** `iri`, and then those that owl:sameAs joins to it. */
  iris: string[];
}

export async function findEntity(select: Select, given: string): Promise<Found> {
  const name = typeof given === "string" && given.length <= MAX_NAME_CHARS ? given.toWellFormed().trim() : "";
  const key = nameKey(name);
  if (key === "")
    throw new Refusal(
      "usage",
      `An entity is given by a name or an IRI of 1 to ${MAX_NAME_CHARS} characters.`,
    );

  let matches = await byIri(select, name.replace(/^<(.*)>$/, "$1"));
  if (matches.length === 0) matches = await byDerivedIri(select, name);
  if (matches.length === 0) matches = await byScan(select, key, "whole");
  const found = await entitiesOf(select, matches);
  if (found.length === 1) return found[0]!;

  const others = found.length > 0 ? found : await entitiesOf(select, await byScan(select, key, "words"));
  const shown = others.slice(0, MAX_CANDIDATES).map(({ iri }) => iri);
  const candidates = shown.map(await loadThings(select, shown));
  const list = candidates.map(inWords).join("; ") + (others.length > shown.length ? "; and more" : "");
  const quoted = JSON.stringify(name);
  if (found.length > 0) {
    const message = `${quoted} names several entities. Give the IRI of one: ${list}.`;
    throw new EntityRefusal("ambiguous_entity", message, candidates);
  }
  const advice = list
    ? `These have it in their names: ${list}.`
    : "Try another name, or search the text for it.";
  throw new EntityRefusal("unknown_entity", `No entity is named ${quoted}. ${advice}`, candidates);
}

const inWords = ({ iri, name, types }: Thing) =>
  `${JSON.stringify(name)}${types.length > 0 ? ` (${types.map(compact).join(", ")})` : ""} <${iri}>`;

async function byIri(select: Select, iri: string): Promise<string[]> {
  if (!isIri(iri)) return [];
  const it = iriTerm(iri);
  const rows = await select(`SELECT ?p { { ${it} ?p ?o } UNION { ?s ?p ${it} } } LIMIT 1`);
  return rows.length > 0 ? [iri] : [];
}

/** The entities whose IRI follows from the name and, if there are any, what else has the name in a usual spelling. */
async function byDerivedIri(select: Select, name: string): Promise<string[]> {
  const derived = KINDS.map((kind) => entityIri(kind, foldName(name)));
  const of = await loadProperties(select, derived, NAMING);
  const present = derived.filter((iri) => namesOf(of, iri).length > 0);
  if (present.length === 0) return [];

  const lower = tidyName(name).toLowerCase();
  const capitalised = lower.replace(/(?<=^| )\p{Ll}/gu, (letter) => letter.toUpperCase());
  const stored = present
    .flatMap((iri) => namesOf(of, iri))
    .filter((other) => nameKey(other) === nameKey(name));
  const literals = distinct([tidyName(name), lower, lower.toUpperCase(), capitalised, ...stored])
    // Some servers expand \u before they parse, and a brace in a string may be taken for a SERVICE clause.
    .filter((spelling) => !/[\\{]/.test(spelling))
    .flatMap((spelling) => [stringTerm(spelling), `${stringTerm(spelling)}@en`]);
  const branches = NAMING.map(
    (property) => `{ VALUES ?name { ${literals.join(" ")} } ?it <${property}> ?name }`,
  );
  const rows = await select<"it">(
    `SELECT DISTINCT ?it { ${branches.join(" UNION ")} FILTER isIRI(?it) } ORDER BY ?it LIMIT ${MAX_MATCHES}`,
  );
  return distinct([...present, ...rows.filter(({ it }) => isNode(it)).map(({ it }) => it.value)]);
}

/** Reads every name in the graph. Shorter names come first. */
async function byScan(select: Select, key: string, extent: "whole" | "words"): Promise<string[]> {
  const rows = await select<"it" | "name">(
    `SELECT DISTINCT ?it ?name { ${NAMING.map((property) => `{ ?it <${property}> ?name }`).join(" UNION ")}
      FILTER (isIRI(?it) && REGEX(STR(?name), ${stringTerm(spellingPattern(key, extent))})) }
    ORDER BY STRLEN(STR(?name)) ?it STR(?name) LIMIT ${MAX_MATCHES}`,
  );
  const fits = (other: string) => (extent === "whole" ? other === key : other.includes(key));
  return distinct(
    rows.filter(({ it, name }) => isNode(it) && fits(nameKey(name.value))).map(({ it }) => it.value),
  );
}

/** Follows owl:sameAs, so that each entity comes once. */
async function entitiesOf(select: Select, matches: string[]): Promise<Found[]> {
  if (matches.length === 0) return [];
  const rows = await select<"it" | "node">(
    `SELECT DISTINCT ?it ?node { ${values("?it", matches)} ?it owl:sameAs ?node } ORDER BY ?it ?node LIMIT 5000`,
  );
  const links = rows
    .filter(({ node }) => isNode(node))
    .map(({ it, node }) => [it.value, node.value] as const);
  const of = await loadProperties(select, links.flat(), [...NAMING, qm("mergeReason")]);
  const isMerged = (iri: string) => of(iri, qm("mergeReason")).length > 0;
  const standsAlone = (iri: string) => !isMerged(iri) && namesOf(of, iri).length > 0;
  // Two graphs may each merge one IRI into another node. That makes it ambiguous, and does not join those nodes.
  const nodes = distinct(
    matches.flatMap((iri) => {
      const targets = links.filter(([from]) => from === iri).map(([, to]) => to);
      const better = targets.filter((to) => standsAlone(to) || (isMerged(iri) && !isMerged(to)));
      return standsAlone(iri) || better.length === 0 ? [iri] : better;
    }),
  ).slice(0, MAX_MATCHES);

  const joined = await selectEach<string, "other">(select, nodes, (iri, tag) => {
    const it = iriTerm(iri);
    return `SELECT DISTINCT ${tag} ?other { { ${it} owl:sameAs ?other } UNION { ?other owl:sameAs ${it} } }
      ORDER BY ?other LIMIT ${MAX_IRIS}`;
  });
  const found: Found[] = [];
  nodes.forEach((iri, index) => {
    if (found.some(({ iris }) => iris.includes(iri))) return;
    const others = joined[index]!.filter(({ other }) => isNode(other)).map(({ other }) => other.value);
    found.push({ iri, iris: distinct([iri, ...others.sort(compare)]) });
  });
  return found;
}
