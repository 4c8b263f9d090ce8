// A file's text, from its start or around the passage that the address names.
import { useLayoutEffect, useRef } from "preact/hooks";
import { counted } from "../format.js";
import { loadText } from "../graph/passages.js";
import type { Thing } from "../graph/things.js";
import { Card, Loaded } from "../parts/frame.js";
import { useGraph } from "../parts/live-graph.js";
import { hasReturned, useKept } from "../place.js";
import { go, href, param } from "../route.js";
import { phraseMarks, wordMarks } from "./marks.js";
import { PassageItem } from "./passage.js";

const STEP = 30;

/** `passage` is an IRI, or a number from 1. */
export function FileText({ file, passage }: { file: Thing; passage?: string }) {
  const [reach, setReach] = useKept("text", passage ? { before: 2, after: 3 } : { before: 0, after: 9 });
  const load = useGraph((signal) => loadText(file.iri, passage, reach, signal), [reach]);
  const [found, words] = [phraseMarks([param("mark") ?? ""]), wordMarks(param("words") ?? "")];

  const list = useRef<HTMLUListElement>(null);
  useLayoutEffect(() => {
    const current = list.current?.querySelector("[aria-current]");
    if (!hasReturned()) (current?.querySelector("mark") ?? current)?.scrollIntoView({ block: "center" });
  }, [load.data?.chosen]);

  const count = load.data?.count ?? 0;
  return (
    <Card
      title="Text"
      aside={count > 1 && [counted(count, "passage"), count > 10 && <Jump file={file} count={count} />]}
    >
      <Loaded load={load}>
        {({ passages, chosen }) => (
          <>
            {passage && !chosen && (
              <p class="warn">That passage is not in this file now. This is its start.</p>
            )}
            {Boolean(passages[0]?.index) && (
              <button class="more earlier" onClick={() => setReach({ ...reach, before: reach.before + 5 })}>
                Show earlier passages
              </button>
            )}
            <ul class="rows" ref={list}>
              {passages.map(({ mentions, index, ...one }) => (
                <PassageItem
                  key={one.iri}
                  {...one}
                  file={one.iri === chosen ? file : undefined}
                  number={count > 1 ? index + 1 : undefined}
                  current={one.iri === chosen}
                  marks={{ things: mentions, words, found: one.iri === chosen ? found : undefined }}
                />
              ))}
            </ul>
            {(passages.at(-1)?.index ?? count) < count - 1 && (
              <button class="more" onClick={() => setReach({ ...reach, after: reach.after + STEP })}>
                Show more passages
              </button>
            )}
          </>
        )}
      </Loaded>
    </Card>
  );
}

function Jump({ file, count }: { file: Thing; count: number }) {
  const input = useRef<HTMLInputElement>(null);
  const submit = (event: Event) => {
    event.preventDefault();
    go(href("resource", { iri: file.iri, passage: input.current?.value }));
  };
  return (
    <form onSubmit={submit}>
      <input
        ref={input}
        class="jump"
        type="number"
        min={1}
        max={count}
        aria-label="Go to passage"
        placeholder="Go to"
      />
    </form>
  );
}
