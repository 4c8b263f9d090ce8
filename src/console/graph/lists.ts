// RDF's lists, which a graph holds as chains of unnamed cells.
import { isIri, ref, select, type Term } from "./sparql.js";

export interface List {
  items: Term[];
  /** It goes on after these. */
  more: boolean;
}

const MAX_LISTS = 40;
const MAX_CELLS = 2000;
const MAX_ITEMS = 100;

/** By the first cell of each. */
export async function loadLists(heads: string[], signal: AbortSignal): Promise<Map<string, List>> {
  const branches = heads
    .slice(0, MAX_LISTS)
    .map(
      (head) =>
        `{ SELECT ?cell ?item ?next { ${ref(head)} rdf:rest* ?cell . ?cell rdf:first ?item ; rdf:rest ?next } LIMIT ${MAX_CELLS} }`,
    );
  if (branches.length === 0) return new Map();
  const rows = await select<"cell" | "item" | "next">(`SELECT * { ${branches.join(" UNION ")} }`, signal);
  const cells = new Map(rows.map((row) => [row.cell.value, row]));
  function walk(head: string): List {
    const items: Term[] = [];
    let at = head;
    for (let cell; items.length < MAX_ITEMS && (cell = cells.get(at)); at = cell.next.value)
      items.push(cell.item);
    return { items, more: !at.endsWith("#nil") };
  }
  return new Map(heads.filter((head) => cells.has(head)).map((head) => [head, walk(head)]));
}

/** The triples whose object is a list with this item. */
export async function listsWith(item: string, signal: AbortSignal) {
  const rows = await select<"subject" | "property" | "object">(
    `SELECT DISTINCT ?subject ?property ?object { ?object rdf:rest*/rdf:first ${ref(item)} . ?subject ?property ?object
      FILTER (?property != rdf:rest) } ORDER BY ?subject ?property LIMIT ${MAX_LISTS}`,
    signal,
  );
  return rows
    .filter(({ object }) => isIri(object.value))
    .map((row) => ({ ...row, property: row.property.value }));
}
