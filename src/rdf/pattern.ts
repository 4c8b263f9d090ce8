import { splitTriple, type Triple } from "./statement.js";

/** Each term is canonical N-Triples. One that is left out matches anything. */
export interface TriplePattern {
  subject?: string;
  predicate?: string;
  object?: string;
}

export const ANY_TRIPLE: TriplePattern = {};

export const matchesAll = (patterns: readonly TriplePattern[]): boolean =>
  patterns.some(({ subject, predicate, object }) => (subject ?? predicate ?? object) === undefined);

/** Tells whether a triple matches one of the patterns. */
export function tripleFilter(patterns: readonly TriplePattern[]): (triple: Triple) => boolean {
  if (matchesAll(patterns)) return () => true;
  // A rule may read thousands of classes, so patterns are looked up, by predicate and then by object.
  const index = new Map<string | undefined, Map<string | undefined, Set<string | undefined>>>();
  for (const { subject, predicate, object } of patterns) {
    const objects = index.get(predicate) ?? new Map<string | undefined, Set<string | undefined>>();
    index.set(predicate, objects.set(object, (objects.get(object) ?? new Set<undefined>()).add(subject)));
  }
  return (triple) => {
    const [subject, predicate, object] = splitTriple(triple);
    return [index.get(predicate), index.get(undefined)].some(
      (objects) =>
        objects &&
        [objects.get(object), objects.get(undefined)].some(
          (subjects) => subjects?.has(undefined) || subjects?.has(subject),
        ),
    );
  };
}
