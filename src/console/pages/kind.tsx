import { useState } from "preact/hooks";
import { capitalised } from "../format.js";
import { ofKind } from "../graph/browse.js";
import { compact, inWords } from "../graph/vocabulary.js";
import { Empty, Heading, Loaded } from "../parts/frame.js";
import { ThingLink } from "../parts/thing.js";
import { href } from "../route.js";
import { useLoad } from "../use-load.js";

const STEP = 120;

export function KindPage({ iri }: { iri: string }) {
  const [limit, setLimit] = useState(STEP);
  const load = useLoad((signal) => ofKind(iri, limit + 1, signal), [limit]);
  return (
    <>
      <Heading
        above={<a href={href("search")}>Explore</a>}
        title={capitalised(inWords(iri))}
        below={<code>{compact(iri)}</code>}
      />
      <Loaded load={load}>
        {(things) =>
          things.length === 0 ? (
            <Empty icon="thing" title="Nothing is of this kind" />
          ) : (
            <div class="card">
              <ul class="index">
                {things.slice(0, limit).map((thing) => (
                  <li key={thing.iri}>
                    <ThingLink thing={thing} />
                  </li>
                ))}
              </ul>
              {things.length > limit && (
                <button class="more" onClick={() => setLimit(limit + STEP)}>
                  Show more
                </button>
              )}
            </div>
          )
        }
      </Loaded>
    </>
  );
}
