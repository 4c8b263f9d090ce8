import { useState } from "preact/hooks";
import { number } from "../format.js";
import { loadPassages } from "../graph/passages.js";
import { groupAt, type Resource } from "../graph/resource.js";
import { ref, select } from "../graph/sparql.js";
import { useLoad } from "../use-load.js";
import { Card, Loaded } from "./frame.js";
import { PassageItem } from "./passage.js";
import { marking } from "./prose.js";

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
  const values = (path: string) => groupAt(resource, path)?.values.map(({ value }) => value) ?? [];
  const [inFile, mentioning] = [groupAt(resource, "~doc:isChunkOf"), groupAt(resource, "~schema:mentions")];
  if (inFile) {
    return {
      title: "Text",
      count: inFile.count,
      pattern: `?chunk doc:isChunkOf ${it} ; doc:chunk_index ?index`,
    };
  }
  if (mentioning) {
    const pattern = `?chunk schema:mentions ${it} ; doc:isChunkOf ?file ; doc:chunk_index ?index`;
    const marked = [resource.things(iri).name, ...values("rdfs:label"), ...values("skos:altLabel")];
    return { title: "Where it is mentioned", count: mentioning.count, pattern, brief: true, marked };
  }
  if (groupAt(resource, "qm:chunk")) {
    return { title: "Passage", count: 1, pattern: `${it} qm:chunk ?chunk`, marked: values("qm:evidence") };
  }
  if (groupAt(resource, "doc:content"))
    return { title: "Passage", count: 1, pattern: `BIND (${it} AS ?chunk)` };
  return undefined;
}

export function PassagesOf({
  iri,
  choice: { title, count, pattern, brief, marked },
}: {
  iri: string;
  choice: Choice;
}) {
  const [limit, setLimit] = useState(10);
  const load = useLoad(
    async (signal) => {
      const rows = await select<"chunk">(
        `SELECT DISTINCT ?chunk { ${pattern} } ORDER BY ?file ?index LIMIT ${limit}`,
        signal,
      );
      return loadPassages(
        rows.map(({ chunk }) => chunk.value),
        signal,
      );
    },
    [limit],
  );
  return (
    <Card title={title} aside={count > 1 && `${number(count)} passages`}>
      <Loaded load={load}>
        {(passages) => (
          <ul class="rows">
            {passages.map(({ mentions, file, ...passage }) => (
              <PassageItem
                key={passage.iri}
                {...passage}
                file={file?.iri === iri ? undefined : file}
                brief={brief}
                marks={
                  marked
                    ? marking(marked)
                    : marking(
                        mentions.map(({ name }) => name),
                        mentions,
                      )
                }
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
