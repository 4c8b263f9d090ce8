import { Members } from "../explore/members.js";
import { capitalised } from "../format.js";
import { ref, select } from "../graph/sparql.js";
import { loadThings } from "../graph/things.js";
import { compact, inWords } from "../graph/vocabulary.js";
import { Heading, Loaded } from "../parts/frame.js";
import { useGraph } from "../parts/live-graph.js";
import { href } from "../route.js";

async function loadKind(iri: string, signal: AbortSignal) {
  const pattern = `?thing a ${ref(iri)} .`;
  const [things, mentioned] = await Promise.all([
    loadThings([iri], signal),
    select(`SELECT ?thing { ${pattern} ?chunk schema:mentions ?thing } LIMIT 1`, signal),
  ]);
  return { pattern, words: things(iri).words, isMentioned: mentioned.length > 0 };
}

export function KindPage({ iri }: { iri: string }) {
  const load = useGraph((signal) => loadKind(iri, signal));
  return (
    <>
      <Heading
        above={<a href={href("search")}>Explore</a>}
        title={capitalised(load.data?.words ?? inWords(iri))}
        below={<code>{compact(iri)}</code>}
      />
      <Loaded load={load}>
        {({ pattern, isMentioned }) => (
          <Members
            title="Of this kind"
            pattern={pattern}
            measures={isMentioned ? ["passages", "files"] : []}
          />
        )}
      </Loaded>
    </>
  );
}
