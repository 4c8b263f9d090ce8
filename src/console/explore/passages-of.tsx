// The passages that mention a resource, or the one that it is or quotes.
import { counted } from "../format.js";
import { loadPassages } from "../graph/passages.js";
import { groupAt, type Resource } from "../graph/resource.js";
import { ref } from "../graph/sparql.js";
import { Card, Loaded } from "../parts/frame.js";
import { useGraph } from "../parts/live-graph.js";
import { useKept } from "../place.js";
import { phraseMarks } from "./marks.js";
import { PassageItem } from "./passage.js";

interface Choice {
  title: string;
  count: number;
  /** Binds ?chunk, and what orders the chunks. */
  pattern: string;
  /** Set where the passages are many and unrelated, so that an excerpt around these words will do. */
  brief?: boolean;
  marked?: string[];
}

/** Which passages belong on a resource's page, if any do. */
export function passagesFor(iri: string, resource: Resource): Choice | undefined {
  const it = ref(iri);
  const inOrder = "doc:isChunkOf ?file ; doc:chunk_index ?index";
  const mentioning = groupAt(resource, "~schema:mentions");
  if (mentioning) {
    const { name, names } = resource.things(iri);
    const pattern = `?chunk schema:mentions ${it} ; ${inOrder}`;
    return {
      title: "Where it is mentioned",
      count: mentioning.count,
      pattern,
      brief: true,
      marked: [name, ...names],
    };
  }
  if (groupAt(resource, "qm:chunk")) {
    const marked = groupAt(resource, "qm:evidence")?.values.map(({ value }) => value);
    return { title: "Passage", count: 1, pattern: `${it} qm:chunk ?chunk`, marked };
  }
  if (groupAt(resource, "doc:content"))
    return { title: "Passage", count: 1, pattern: `BIND (${it} AS ?chunk)` };
  return undefined;
}

export function PassagesOf({ choice: { title, count, pattern, brief, marked = [] } }: { choice: Choice }) {
  const [limit, setLimit] = useKept("passages", 10);
  const load = useGraph((signal) => loadPassages(pattern, limit, signal), [limit]);
  const found = phraseMarks(marked);
  return (
    <Card title={title} aside={count > 1 && counted(count, "passage")}>
      <Loaded load={load}>
        {(passages) => (
          <ul class="rows">
            {passages.map(({ mentions, ...passage }) => (
              <PassageItem
                key={passage.iri}
                {...passage}
                brief={brief}
                marks={{ found, things: brief ? undefined : mentions }}
                sought={{ mark: found?.exec(passage.text)?.[0] }}
              />
            ))}
          </ul>
        )}
      </Loaded>
      {limit < count && (
        <button class="more" onClick={() => setLimit(limit + 30)}>
          Show more passages
        </button>
      )}
    </Card>
  );
}
