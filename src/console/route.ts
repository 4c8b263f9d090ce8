// Pages live after the #, so that the daemon serves one document, and no search or query reaches a proxy's log.
import { useEffect, useState } from "preact/hooks";

export type Page =
  "sources" | "search" | "kind" | "resource" | "runs" | "run" | "files" | "failures" | "sparql";

/** Every link is made here, so that text from the data is only ever a parameter of one of our pages. */
export function href(page: Page, params: Record<string, string | undefined> = {}): string {
  const given = Object.entries(params).filter((entry): entry is [string, string] => Boolean(entry[1]));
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

export function useRoute(): Route {
  const [hash, setHash] = useState(location.hash);
  useEffect(() => {
    const follow = () => setHash(location.hash);
    follow();
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, []);
  const [, page, search] = /^#?\/?([^?]*)(.*)$/s.exec(hash) ?? [];
  const params = new URLSearchParams(search);
  return { key: hash, page: page || "sources", param: (name) => params.get(name) || undefined };
}
