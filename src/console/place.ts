// Back and Forward return to where the reader was. The browser cannot do that, since a page loads after it is shown.
import { useState } from "preact/hooks";

interface Place {
  /** Set once the reader has left: how far down, and by which link. */
  left?: { top: number; link?: string | null };
  kept: Map<string, unknown>;
}

/** A page that has not grown to its old height by then never will. */
const PATIENCE_MS = 10_000;

const places = new Map<number, Place>();

function placeOfEntry(): Place {
  const { place: id = Math.random() } = (history.state ?? {}) as { place?: number };
  history.replaceState({ place: id }, "");
  return places.get(id) ?? places.set(id, { kept: new Map() }).get(id)!;
}

let here = placeOfEntry();
history.scrollRestoration = "manual";
// This listener is the first, so the old page still shows.
addEventListener("hashchange", () => {
  here.left = { top: scrollY, link: document.activeElement?.closest("main a")?.getAttribute("href") };
  here = placeOfEntry();
});

/** True after Back or Forward. A page that scrolls to something by itself should then not. */
export const hasReturned = () => here.left !== undefined;

/** Goes back to the place as the page fills, until the reader moves. It returns a function that gives up. */
export function returnToPlace(main: HTMLElement): () => void {
  const { top = 0, link } = here.left ?? {};
  const restore = () => {
    scrollTo(0, top);
    if (!link || document.activeElement?.getAttribute("href") === link) return;
    main.querySelector<HTMLElement>(`a[href="${CSS.escape(link)}"]`)?.focus({ preventScroll: true });
  };
  const observer = new ResizeObserver(restore);
  observer.observe(main);
  const listening = new AbortController();
  const giveUp = () => (observer.disconnect(), listening.abort(), clearTimeout(timer));
  const timer = setTimeout(giveUp, PATIENCE_MS);
  for (const type of ["wheel", "touchstart", "pointerdown", "keydown"])
    addEventListener(type, giveUp, { signal: listening.signal, passive: true });
  return giveUp;
}

/** State that Back brings back, such as how many rows are shown. `name` must be unique on its page. */
export function useKept<T>(name: string, initial: T): [T, (value: T) => void] {
  const [value, setValue] = useState(here.kept.has(name) ? (here.kept.get(name) as T) : initial);
  return [value, (next) => (here.kept.set(name, next), setValue(next))];
}
