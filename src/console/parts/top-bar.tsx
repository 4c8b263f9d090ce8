import { useContext, useLayoutEffect, useRef, useState } from "preact/hooks";
import { Allowed } from "../access.js";
import { number } from "../format.js";
import { hasToken } from "../http.js";
import { go, href, type Page, type Route } from "../route.js";
import { Icon } from "./icon.js";

/** Each with the pages that lie below it. */
const TABS: [Page, string, ...Page[]][] = [
  ["sources", "Sources", "rule"],
  ["search", "Explore", "resource", "kind", "paths"],
  ["files", "Files"],
  ["runs", "Runs", "run"],
  ["failures", "Failures"],
  ["sparql", "SPARQL"],
];

/** `onTime` opens the choice of an earlier time, on a page that has one. */
export function TopBar({ route, failed, onTime }: { route: Route; failed: number; onTime?: () => void }) {
  const name = useContext(Allowed)?.name;
  return (
    <header class="top">
      <a class="brand" href={href("sources")}>
        <img src="console/icon.svg" alt="" width={26} height={26} />
        <span>Quadmill</span>
      </a>
      <nav aria-label="Pages">
        {TABS.map(([page, title, ...below]) => (
          <a
            key={page}
            href={href(page)}
            aria-current={[page, ...below].includes(route.page as Page) ? "page" : undefined}
          >
            {title}
            {page === "failures" && failed > 0 && <span class="count">{number(failed)}</span>}
          </a>
        ))}
      </nav>
      <SearchBox searched={route.param("q") ?? ""} />
      {onTime && (
        <button class="plain" aria-label="See an earlier time" title="See an earlier time" onClick={onTime}>
          <Icon name="history" />
        </button>
      )}
      <ThemeButton />
      {hasToken() && (
        <button
          class="plain"
          aria-label="Forget the token"
          title={`Forget the token “${name}”`}
          onClick={signOut}
        >
          <Icon name="lock" />
        </button>
      )}
    </header>
  );
}

function signOut(): void {
  sessionStorage.clear();
  location.reload();
}

/** The same words lead to the same address, so nothing else would tell the page. */
export const SEARCHED_AGAIN = "searched-again";

function SearchBox({ searched }: { searched: string }) {
  const input = useRef<HTMLInputElement>(null);
  const [text, setText] = useState(searched);
  useLayoutEffect(() => setText(searched), [searched]);
  useLayoutEffect(() => {
    const onKey = (event: KeyboardEvent) => {
      const typing =
        event.target instanceof HTMLElement &&
        event.target.matches("input, textarea, select, [contenteditable]");
      if (event.key !== "/" || typing || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      input.current?.focus();
      input.current?.select();
    };
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, []);

  const submit = (event: Event) => {
    event.preventDefault();
    const q = input.current?.value.trim();
    if (q === searched) dispatchEvent(new Event(SEARCHED_AGAIN));
    go(href("search", { q }));
  };
  return (
    <form role="search" onSubmit={submit}>
      <Icon name="search" />
      <input
        ref={input}
        type="search"
        aria-label="Search"
        aria-keyshortcuts="/"
        placeholder="Search names and text"
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
      />
      <kbd aria-hidden="true">/</kbd>
    </form>
  );
}

const THEME = "quadmill.theme";

function ThemeButton() {
  const [chosen, setChosen] = useState(localStorage.getItem(THEME) ?? "");
  useLayoutEffect(() => {
    document.documentElement.style.colorScheme = chosen;
    localStorage.setItem(THEME, chosen);
  }, [chosen]);
  // Switching back follows the system again.
  const toggle = () => {
    const [system, other] = matchMedia("(prefers-color-scheme: dark)").matches
      ? ["dark", "light"]
      : ["light", "dark"];
    setChosen((chosen || system) === system ? other : "");
  };
  return (
    <button
      class="plain"
      aria-label="Switch between light and dark"
      title="Switch between light and dark"
      onClick={toggle}
    >
      <Icon name="theme" />
    </button>
  );
}
