// Ctrl+Space. YASQE's own completers lose their place at a prefix that only the daemon declares, and after ";".
import { type Token, tokenAt } from "../../sparql/tokens.js";
import { select } from "../graph/sparql.js";
import { PREFIXES } from "../graph/vocabulary.js";

type Role = "property" | "class";

const MAX_SHOWN = 100;
/** Finding the terms reads the whole graph, so a list is kept this many times as long as it took to get. */
const KEEP_FACTOR = 20;

/** Gives a function that lists the classes or the properties that the graph uses. */
export function termsInUse(): (role: Role) => Promise<string[]> {
  const kept = new Map<Role, { terms: string[]; until: number }>();
  return async (role) => {
    const [start, last] = [performance.now(), kept.get(role)];
    if (last?.terms.length && start < last.until) return last.terms;
    const pattern = role === "class" ? "?s a ?term" : "?s ?term ?o";
    const rows = await select<"term">(`SELECT DISTINCT ?term { ${pattern} FILTER isIRI(?term) } LIMIT 5000`);
    const terms = rows.map(({ term }) => term.value);
    kept.set(role, { terms, until: start + (performance.now() - start) * KEEP_FACTOR });
    return terms;
  };
}

/** The start of a name or an IRI, at the end of a line's text. */
export const begunIn = (line: string): string =>
  /(?:<[^\s<>"]*|[?$]?[\p{L}\p{N}_:-]*)$/u.exec(line.slice(-500))![0];

/** What may come after this text, and the prefixes that are in force there. */
export function contextOf(before: string): { role: Role; prefixes: Map<string, string> } {
  const prefixes = new Map(Object.entries(PREFIXES));
  const tokens: Token[] = [];
  for (let token = tokenAt(before, 0); token.kind !== "end"; token = tokenAt(before, token.end)) {
    if (token.kind === "iri" && tokens.at(-2)?.text.toUpperCase() === "PREFIX")
      prefixes.set(tokens.at(-1)!.text.slice(0, -1), token.text.slice(1, -1));
    tokens.push(token);
  }
  // In a list of values, the property is before them all.
  while (tokens.at(-1)?.text === ",") tokens.splice(-2);
  const isClass = /^(?:a|rdf:type|rdfs:(?:domain|range|subClassOf))$/.test(tokens.at(-1)?.text ?? "");
  return { role: isClass ? "class" : "property", prefixes };
}

/** The terms that start as typed, and then those that have it somewhere, each as the query would spell it. */
export function completions(terms: string[], begun: string, prefixes: Map<string, string>): string[] {
  const spell = (iri: string) => {
    const names = [...prefixes].flatMap(([prefix, base]) =>
      iri.startsWith(base) ? `${prefix}:${iri.slice(base.length)}` : [],
    );
    const whole = names.filter((name) => !begun.startsWith("<") && tokenAt(name, 0).text === name);
    return whole.find((name) => name.startsWith(begun)) ?? whole[0] ?? `<${iri}>`;
  };
  const wanted = begun.toLowerCase();
  const rank = (name: string) =>
    Number(!name.toLowerCase().startsWith(wanted)) * 2 + Number(name.startsWith("<"));
  return terms
    .map(spell)
    .filter((name) => name.toLowerCase().includes(wanted))
    .sort((a, b) => rank(a) - rank(b) || a.localeCompare(b))
    .slice(0, MAX_SHOWN);
}
