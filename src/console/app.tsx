import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Allowed } from "./access.js";
import { api, type SourceList } from "./api.js";
import { onUnauthorized } from "./http.js";
import { ExplorePage } from "./pages/explore.js";
import { FailuresPage } from "./pages/failures.js";
import { FilesPage } from "./pages/files.js";
import { KindPage } from "./pages/kind.js";
import { PathsPage } from "./pages/paths.js";
import { ResourcePage } from "./pages/resource.js";
import { RulePage } from "./pages/rule.js";
import { RunPage } from "./pages/run.js";
import { RunsPage } from "./pages/runs.js";
import { SearchPage } from "./pages/search.js";
import { SignIn } from "./pages/sign-in.js";
import { SourcesPage } from "./pages/sources.js";
import { SparqlPage } from "./pages/sparql.js";
import { Heading } from "./parts/frame.js";
import { LiveGraph } from "./parts/live-graph.js";
import { PastBar } from "./parts/past.js";
import { TopBar } from "./parts/top-bar.js";
import { hasReturned, returnToPlace } from "./place.js";
import { hasPast, href, pointShown, type Route, useRoute } from "./route.js";
import { type Load, useLoad } from "./use-load.js";

export function App() {
  const [locked, setLocked] = useState(false);
  onUnauthorized(() => setLocked(true));
  return locked ? <SignIn onDone={() => setLocked(false)} /> : <SignedIn />;
}

function SignedIn() {
  // A reload of the daemon's configuration can change what a token allows.
  const { data: access, reload } = useLoad(api.access, [], () => 30_000);
  if (access && !access.can.includes("read")) return <SignIn refused={access} onDone={reload} />;
  return (
    <Allowed.Provider value={access}>
      <Console />
    </Allowed.Provider>
  );
}

/** What a page is about. Any other parameter only changes its view, so the page stays, and its controls keep the focus. */
const subjectOf = ({ page, param }: Route) =>
  JSON.stringify([page, ...["id", "iri", "q", "query", "at"].map(param)]);

function Console() {
  const route = useRoute();
  const status = useLoad(api.sources, [], (list) =>
    list?.sources.some(({ running, queued }) => running || queued) ? 1000 : 4000,
  );
  const [choosing, setChoosing] = useState(false);
  const at = pointShown();
  const main = useRef<HTMLElement>(null);
  const shown = useRef(route);

  // As after loading a page, a keyboard or screen reader starts from the top of the new content.
  useLayoutEffect(() => {
    if (route.key === shown.current.key || !main.current) return;
    const isNew = subjectOf(route) !== subjectOf(shown.current);
    shown.current = route;
    if (isNew && !document.activeElement?.matches("input, select"))
      main.current.focus({ preventScroll: true });
    if (hasReturned()) return returnToPlace(main.current);
    if (isNew) scrollTo(0, 0);
  }, [route.key]);

  return (
    <>
      <button class="skip" onClick={() => main.current?.focus()}>
        Skip to the content
      </button>
      <TopBar
        route={route}
        failed={status.data?.sources.reduce((sum, { failed }) => sum + failed, 0) ?? 0}
        onTime={hasPast(route.page) ? () => setChoosing(!choosing) : undefined}
      />
      {hasPast(route.page) && (at || choosing) && (
        <PastBar at={at} isChoosing={choosing} onClose={() => setChoosing(false)} />
      )}
      <main ref={main} tabIndex={-1}>
        <CurrentPage key={subjectOf(route)} route={route} status={status} />
      </main>
    </>
  );
}

function CurrentPage({ route: { page, param }, status }: { route: Route; status: Load<SourceList> }) {
  // The past does not change, and is read from the ledger whatever the state of the store.
  const live = (shown: VNode) => (param("at") ? shown : <LiveGraph status={status.data}>{shown}</LiveGraph>);
  switch (page) {
    case "sources":
      return live(<SourcesPage status={status} />);
    case "rule":
      return live(<RulePage name={param("id") ?? ""} status={status} />);
    case "search": {
      const text = param("q")?.trim();
      return live(text ? <SearchPage text={text} after={param("after")} /> : <ExplorePage />);
    }
    case "paths":
      return live(<PathsPage />);
    case "files":
      return <FilesPage status={status} />;
    case "runs":
      return <RunsPage status={status} />;
    case "failures":
      return <FailuresPage status={status} />;
    case "run":
      return <RunPage id={param("id") ?? "?"} status={status} />;
    case "kind":
      return live(<KindPage iri={param("iri") ?? ""} />);
    case "resource":
      return live(<ResourcePage iri={param("iri") ?? ""} />);
    case "sparql":
      // Each answer says for itself what state the store was in.
      return <SparqlPage given={param("query")} at={param("at")} />;
    default:
      return (
        <Heading title="There is no such page" below={<a href={href("sources")}>Go to the sources</a>} />
      );
  }
}
