// What the paged reports share. A page may take a scan of the ledger, so make none on a thread that serves requests.
import { Refusal } from "../errors.js";
import { foldText } from "../fold.js";

export interface Paging {
  source?: string;
  limit: number;
  /** The `next` of the page before. */
  after?: string;
}

export const badCursor = () => new Refusal("bad_request", '"after" must be the "next" of an earlier page');

export function numberIn(after: string | undefined): number | undefined {
  if (after !== undefined && !/^\d{1,15}$/.test(after)) throw badCursor();
  return after === undefined ? undefined : Number(after);
}

/** The name of an order, or its reverse. */
export type Order<Name extends string> = Name | `-${Name}`;

export const directionOf = <Name extends string>(order: Order<Name>) => ({
  by: order.replace(/^-/, "") as Name,
  descending: order.startsWith("-"),
});

/** Whether a text has `part` in it, ignoring case and accents. */
export function containing(part = ""): (text: string) => boolean {
  const wanted = foldText(part.trim());
  return (text) => wanted === "" || foldText(text).includes(wanted);
}

export interface Choosing<Item> {
  keep?: (item: Item) => boolean;
  /** Left out, the items stay in their order. */
  rank?: (item: Item) => string | number;
  descending?: boolean;
}

/** A page by its offset. Memory grows with that offset, and not with the items. */
export function pageOf<Item>(
  items: Iterable<Item>,
  { limit, after }: Paging,
  { keep, rank, descending }: Choosing<Item>,
): { items: Item[]; next?: string } {
  const start = numberIn(after) ?? 0;
  const end = start + limit;
  const first: Item[] = [];
  const trim = () => {
    if (rank)
      first.sort((a, b) => (descending ? -1 : 1) * (Number(rank(a) > rank(b)) - Number(rank(a) < rank(b))));
    first.splice(end + 1);
  };
  for (const item of items) {
    if (keep && !keep(item)) continue;
    if (first.push(item) > end && !rank) break;
    if (first.length > 2 * end) trim();
  }
  trim();
  return { items: first.slice(start, end), next: first.length > end ? String(end) : undefined };
}
