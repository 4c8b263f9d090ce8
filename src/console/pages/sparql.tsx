import { useEffect, useRef, useState } from "preact/hooks";
import { draftHere, flushDraft, keepDraft } from "../editor/draft.js";
import type { Editor } from "../editor/editor.js";
import { EXAMPLES } from "../editor/examples.js";
import { Heading, Problem } from "../parts/frame.js";
import { Icon } from "../parts/icon.js";
import { Outcome, type Sent } from "../parts/outcome.js";
import { useKept } from "../place.js";
import { param } from "../route.js";
import { useLoad } from "../use-load.js";

let lastSent: Sent | undefined;

/** A query that came in a link waits for Run: anyone may have written the link. */
export function SparqlPage({ given, at }: { given?: string; at?: string }) {
  const frame = useRef<HTMLDivElement>(null);
  const editor = useRef<Editor>();
  const [remark, setRemark] = useState<string>();
  const [sent, setSent] = useKept<Sent | undefined>("query", undefined);

  function run() {
    const query = editor.current?.text();
    if (query === undefined) return;
    keepDraft(query);
    flushDraft();
    setSent((lastSent = { query, at, id: (lastSent?.id ?? 0) + 1 }));
  }

  const { data: code, error } = useLoad(() => import("../editor/editor.js"));
  useEffect(() => {
    if (!code) return;
    const text = draftHere() ?? EXAMPLES[0]!.query;
    const own = code.mountEditor(frame.current!, {
      text,
      onRun: run,
      onChange: keepDraft,
      onRemark: setRemark,
    });
    editor.current = own;
    // Only the time has changed, so the question stands.
    if (!sent && lastSent?.query === text && lastSent.at !== at) run();
    // The route has not seen the edits to the address, so to it a link that is opened again is no change.
    const reopen = () => {
      if (given === undefined || param("query") !== given || own.text() === given) return;
      own.replace(given);
      setSent(undefined);
    };
    addEventListener("hashchange", reopen);
    return () => (removeEventListener("hashchange", reopen), own.remove());
  }, [code]);

  function tryExample(query: string) {
    editor.current?.replace(query);
    run();
  }

  const showRefusal = (message: string) =>
    editor.current?.text() === sent?.query && Boolean(editor.current?.showRefusal(message));

  return (
    <>
      <Heading title="SPARQL" below="Ask the graph anything. Nothing here can change it." />
      {error && <Problem error={new Error("The editor could not be loaded. Load the page again.")} />}
      <div class="workbench">
        <div class="card flush">
          <div class="editor" ref={frame} onFocusOut={flushDraft} />
          <footer>
            <button class="primary" onClick={run}>
              <Icon name="play" />
              Run
            </button>
            <span role="status" class={remark ? "warn" : "muted"}>
              {remark ?? "Ctrl+Enter runs. Ctrl+Space completes a class or a property."}
            </span>
          </footer>
        </div>
        <section class="examples" aria-label="Examples">
          <h2>Examples</h2>
          {EXAMPLES.map(({ title, query }) => (
            <button
              key={title}
              aria-disabled={!code}
              aria-pressed={sent?.query === query}
              onClick={() => tryExample(query)}
            >
              {title}
            </button>
          ))}
        </section>
      </div>
      {sent && <Outcome key={sent.id} sent={sent} showRefusal={showRefusal} />}
    </>
  );
}
