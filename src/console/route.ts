// Pages live after the #, so that the daemon serves one document, and no search or query reaches a proxy's log.
import { useEffect, useState } from "preact/hooks";

export type Page =
  | "sources"
  | "search"
  | "kind"
  | "paths"
  | "resource"
  | "runs"
  | "run"
  | "rule"
  | "files"
  | "failures"
  | "sparql";

/** The pages that can show the graph as it was. A link from one to another keeps the point, which is `at`. */
export const hasPast = (page: string) => ["search", "kind", "resource", "sparql"].includes(page);

/** Every link is made here, so that text from the data is only ever a parameter of one of our pages. */
export function href(page: Page, params: Record<string, string | undefined> = {}): string {
  const at = "at" in params ? params.at : hasPast(page) ? pointShown() : undefined;
  const given = Object.entries({ ...params, at }).filter((entry): entry is [string, string] =>
    Boolean(entry[1]),
  );
  return `#/${page}${given.length > 0 ? `?${new URLSearchParams(given)}` : ""}`;
}

export const resourceHref = (iri: string) => href("resource", { iri });

export function go(to: string): void {
  location.hash = to;
}

export interface Route {
  /** Changes whenever any other part of the route does. */
  key: string;
  page: string;
  param: (name: string) => string | undefined;
}

function parse(hash: string) {
  const [, page, search] = /^#?\/?([^?]*)(.*)$/s.exec(hash) ?? [];
  return { page: page || "sources", params: new URLSearchParams(search) };
}

/** A parameter of the page that shows. */
export const param = (name: string) => parse(location.hash).params.get(name) || undefined;

/** The point of the history that the page shows: a run's id or a time. Undefined for the present. */
export const pointShown = () => (hasPast(parse(location.hash).page) ? param("at") : undefined);

/** The page that shows, with some parameters changed. A list starts again from its first page, unless `after` is one. */
export function hereWith(changes: Record<string, string | undefined>): string {
  const { page, params } = parse(location.hash);
  return href(page as Page, { ...Object.fromEntries(params), after: undefined, ...changes });
}

export function useRoute(): Route {
  const [hash, setHash] = useState(location.hash);
  useEffect(() => {
    const follow = () => setHash(location.hash);
    follow();
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, []);
  const { page, params } = parse(hash);
  return { key: hash, page, param: (name) => params.get(name) || undefined };
}
