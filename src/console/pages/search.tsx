import { api } from "../api.js";
import { capitalised, number } from "../format.js";
import { hasTooManyNames, kinds, mostMentioned, named, wordsOf } from "../graph/browse.js";
import { compact, inWords, lookOf } from "../graph/vocabulary.js";
import { Card, Empty, Heading, Loaded } from "../parts/frame.js";
import { Icon } from "../parts/icon.js";
import { Pager } from "../parts/list.js";
import { PassageItem } from "../parts/passage.js";
import { marking } from "../parts/prose.js";
import { Chips } from "../parts/thing.js";
import { href } from "../route.js";
import { useLoad } from "../use-load.js";

export const SearchPage = ({ text, after }: { text?: string; after?: string }) =>
  text ? <Found text={text} after={after} /> : <Overview />;

/** Bookkeeping classes. They say where things came from, and nobody searches for them. */
const MACHINERY = new Set(["qm:Object", "qm:Mention", "doc:Chunk", "rdf:Statement"]);

function Overview() {
  const allKinds = useLoad(kinds);
  const popular = useLoad(mostMentioned);
  return (
    <>
      <Heading
        title="Explore"
        below="Search above for any name or words, or start from what the graph holds"
      />
      <Loaded load={allKinds}>
        {(found) =>
          found.length === 0 ? (
            <Empty icon="thing" title="The graph is empty">
              It fills when <a href={href("sources")}>a source</a> has run.
            </Empty>
          ) : (
            <ul class="tiles" aria-label="Kinds of things">
              {found
                .filter(({ iri }) => !MACHINERY.has(compact(iri)))
                .map(({ iri, count }) => (
                  <li key={iri}>
                    <a
                      data-look={lookOf([iri])}
                      href={compact(iri) === "doc:File" ? href("files") : href("kind", { iri })}
                      title={compact(iri)}
                    >
                      <Icon name={lookOf([iri])} />
                      <strong>{number(count)}</strong>
                      <bdi>{capitalised(inWords(iri))}</bdi>
                    </a>
                  </li>
                ))}
            </ul>
          )
        }
      </Loaded>
      {(popular.error || Boolean(popular.data?.length)) && (
        <Card title="Most mentioned">
          <Loaded load={popular}>{(things) => <Chips things={things} />}</Loaded>
        </Card>
      )}
    </>
  );
}

function Found({ text, after }: { text: string; after?: string }) {
  const names = useLoad(async (signal) => (after ? [] : named(text, signal)));
  const tooMany = useLoad(async (signal) => !after && hasTooManyNames(signal));
  const passages = useLoad((signal) => api.search({ q: text, after, limit: "20" }, signal));
  const marks = marking(wordsOf(text));
  return (
    <>
      <Heading above="Search" title={text} />
      {(names.error || tooMany.data || Boolean(names.data?.length)) && (
        <Card
          title="Names"
          aside={tooMany.data ? "Too many to read them all: type the exact name" : undefined}
        >
          <Loaded load={names}>{(things) => <Chips things={things} />}</Loaded>
        </Card>
      )}
      <Loaded load={passages}>
        {({ hits }) =>
          hits.length === 0 ? (
            <Empty icon="search" title="No passage has these words">
              Try other words, or <a href={href("search")}>see what the graph holds</a>.
            </Empty>
          ) : (
            <Card title="Passages" aside="The best first">
              <ul class="rows">
                {hits.map(({ chunk, file, name, text, page, section, state }) => (
                  <PassageItem
                    key={chunk}
                    iri={chunk}
                    file={{ iri: file, name, look: "file" }}
                    {...{ text, page, section, state, marks }}
                    brief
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
