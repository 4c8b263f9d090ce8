import { useEffect, useState } from "preact/hooks";
import { api } from "../api.js";
import { wordMarks } from "../explore/marks.js";
import { PassageItem } from "../explore/passage.js";
import { hasTooManyNames, named } from "../graph/browse.js";
import { Card, Empty, Heading, Loaded } from "../parts/frame.js";
import { Pager } from "../parts/list.js";
import { useGraph } from "../parts/live-graph.js";
import { Chips } from "../parts/thing.js";
import { SEARCHED_AGAIN } from "../parts/top-bar.js";
import { useKept } from "../place.js";
import { hereWith, href, pointShown } from "../route.js";

const NAMES_STEP = 16;

export function SearchPage({ text, after }: { text: string; after?: string }) {
  const [round, setRound] = useState(0);
  useEffect(() => {
    const again = () => setRound((count) => count + 1);
    addEventListener(SEARCHED_AGAIN, again);
    return () => removeEventListener(SEARCHED_AGAIN, again);
  }, []);
  return (
    <>
      <Heading above="Search" title={text} />
      {!after && <Names text={text} round={round} />}
      {pointShown() ? (
        <p class="muted">
          Only names can be searched at an earlier time.{" "}
          <a href={hereWith({ at: undefined })}>Search the passages as they are now</a>.
        </p>
      ) : (
        <Hits text={text} after={after} round={round} />
      )}
    </>
  );
}

function Hits({ text, after, round }: { text: string; after?: string; round: number }) {
  const passages = useGraph((signal) => api.search({ q: text, after, limit: "20" }, signal), [after, round]);
  const marks = { words: wordMarks(text) };
  return (
    <>
      <Loaded load={passages}>
        {({ hits }) =>
          hits.length === 0 ? (
            <Empty icon="search" title="No passage has these words">
              Try other words, or <a href={href("search")}>see what the graph holds</a>.
            </Empty>
          ) : (
            <Card title="Passages" aside="The best first">
              <ul class="rows">
                {hits.map(({ chunk, file, name, snippet, ...hit }) => (
                  <PassageItem
                    key={chunk}
                    {...hit}
                    iri={chunk}
                    file={{ iri: file, name }}
                    marks={marks}
                    sought={{ words: text }}
                    brief={snippet}
                  />
                ))}
              </ul>
            </Card>
          )
        }
      </Loaded>
      <Pager next={passages.data?.next} />
    </>
  );
}

function Names({ text, round }: { text: string; round: number }) {
  const [limit, setLimit] = useKept("names", NAMES_STEP);
  const names = useGraph((signal) => named(text, limit + 1, signal), [limit, round]);
  const tooMany = useGraph(hasTooManyNames).data;
  if (!names.error && !tooMany && !names.data?.length) return null;
  return (
    <Card title="Names" aside={tooMany && "Too many to read them all: type the exact name"}>
      <Loaded load={names}>
        {(things) => (
          <Chips things={things.slice(0, limit)}>
            {things.length > limit && (
              <button class="link" onClick={() => setLimit(limit + 4 * NAMES_STEP)}>
                Show more names
              </button>
            )}
          </Chips>
        )}
      </Loaded>
    </Card>
  );
}
