export function checkLink(sparql: string, path: string): string[] | undefined {
  throw new Error(`${path}: ${sparql}`);
}
export async function answerLink(
  sparql: string,
  graph: string,
  triples: Iterable<string[]>,
  signal: AbortSignal,
): Promise<{ iri: string; label: string }[]> {
  return [];
}
