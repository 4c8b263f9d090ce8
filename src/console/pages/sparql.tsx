import { useEffect, useRef, useState } from "preact/hooks";
import type { Editor } from "../editor/editor.js";
import { EXAMPLES } from "../editor/examples.js";
import { AnswerCard, loadAnswer } from "../parts/answer.js";
import { Heading, Problem } from "../parts/frame.js";
import { Icon } from "../parts/icon.js";
import { href } from "../route.js";
import { useLoad } from "../use-load.js";

const DRAFT = "quadmill.query";

/** A query that came in a link waits for Run: anyone may have written the link. */
export function SparqlPage({ given }: { given?: string }) {
  const frame = useRef<HTMLDivElement>(null);
  const editor = useRef<Editor>();
  const [doubt, setDoubt] = useState<string>();
  const [sent, setSent] = useState<{ query: string; round: number }>();

  function run() {
    const query = editor.current?.text();
    if (query === undefined) return;
    // Back returns to this query, and the address can be shared.
    history.replaceState(null, "", href("sparql", { query }));
    setSent((before) => ({ query, round: (before?.round ?? 0) + 1 }));
  }

  const { data: code, error } = useLoad(() => import("../editor/editor.js"));
  useEffect(() => {
    editor.current = code?.mountEditor(frame.current!, {
      text: given ?? sessionStorage.getItem(DRAFT) ?? EXAMPLES[0]!.query,
      onRun: run,
      onChange(text, found) {
        sessionStorage.setItem(DRAFT, text);
        setDoubt(found);
      },
    });
    return () => editor.current?.remove();
  }, [code]);

  function tryExample(query: string) {
    editor.current?.replace(query);
    run();
  }

  return (
    <>
      <Heading title="SPARQL" below="Ask the graph anything. Nothing here can change it." />
      {error && <Problem error={new Error("The editor could not be loaded. Load the page again.")} />}
      <div class="workbench">
        <div class="card flush">
          <div class="editor" ref={frame} />
          <footer>
            <button class="primary" onClick={run}>
              <Icon name="play" />
              Run
            </button>
            <span role="status" class={doubt ? "warn" : "muted"}>
              {doubt ?? "Ctrl+Enter runs. Ctrl+Space completes a class or a property."}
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
      {sent && <Asked key={sent.round} query={sent.query} onCancel={() => setSent(undefined)} />}
    </>
  );
}

function Asked({ query, onCancel }: { query: string; onCancel: () => void }) {
  const load = useLoad((signal) => loadAnswer(query, signal));
  if (load.busy) {
    return (
      <div class="notice" role="status">
        <span>The query is running…</span>
        <button onClick={onCancel}>Cancel</button>
      </div>
    );
  }
  return load.error ? <Problem error={load.error} /> : <AnswerCard answer={load.data!} />;
}
