import { foldText } from "../../fold.js";
import { extentOf, startOfPage } from "../explore/paging.js";
import { capitalised, number } from "../format.js";
import { type Counted, kinds, mostMentioned } from "../graph/browse.js";
import { compact, lookOf } from "../graph/vocabulary.js";
import { Card, Empty, Heading, Loaded } from "../parts/frame.js";
import { Icon } from "../parts/icon.js";
import { Choice, Pager, TextFilter } from "../parts/list.js";
import { IfWhole, useGraph } from "../parts/live-graph.js";
import { ThingLink } from "../parts/thing.js";
import { href, param } from "../route.js";

/** Up to this many kinds need no filter. */
const FEW_KINDS = 14;
const PAGE_KINDS = 28;

export function ExplorePage() {
  const allKinds = useGraph(kinds);
  const popular = useGraph(mostMentioned);
  return (
    <>
      <Heading title="Explore" below="Search above for any name or words, or start from what the graph holds">
        <a class="button" href={href("paths")}>
          <Icon name="paths" />
          Paths
        </a>
      </Heading>
      <Loaded load={allKinds}>
        {({ found, more }) =>
          found.length > 0 ? (
            <Kinds found={found} more={more} />
          ) : (
            <IfWhole>
              <Empty icon="thing" title="The graph is empty">
                It fills when <a href={href("sources")}>a source</a> has run.
              </Empty>
            </IfWhole>
          )
        }
      </Loaded>
      {(popular.error || Boolean(popular.data?.length)) && (
        <Card title="Most mentioned" aside="By passages">
          <Loaded load={popular}>{(things) => <Leaders things={things} />}</Loaded>
        </Card>
      )}
    </>
  );
}

function Kinds({ found, more }: { found: Counted[]; more: boolean }) {
  const [contains, start] = [foldText(param("filter") ?? ""), startOfPage()];
  const chosen = found.filter(({ thing }) =>
    foldText(`${thing.words} ${compact(thing.iri)}`).includes(contains),
  );
  if (param("sort") === "name") chosen.sort((a, b) => a.thing.words.localeCompare(b.thing.words));
  const shown = chosen.slice(start, start + PAGE_KINDS);
  return (
    <>
      {found.length > FEW_KINDS && (
        <div class="controls">
          <span class="muted">
            Kinds: {extentOf(start, shown.length, chosen.length)}
            {more && ". The graph has yet smaller ones, which are left out."}
          </span>
          <TextFilter name="filter" label="Filter kinds" />
          <Choice
            name="sort"
            label="Order"
            options={[
              ["", "Largest first"],
              ["name", "By name"],
            ]}
          />
        </div>
      )}
      <ul class="tiles" aria-label="Kinds of things">
        {shown.map(({ thing: { iri, words }, count }) => (
          <li key={iri}>
            <a
              data-look={lookOf([iri])}
              href={compact(iri) === "doc:File" ? href("files") : href("kind", { iri })}
              title={compact(iri)}
            >
              <Icon name={lookOf([iri])} />
              <strong>{number(count)}</strong>
              <bdi>{capitalised(words)}</bdi>
            </a>
          </li>
        ))}
      </ul>
      <Pager next={start + PAGE_KINDS < chosen.length ? String(start + PAGE_KINDS) : undefined} />
    </>
  );
}

/** The first few of each kind. */
function Leaders({ things }: { things: Counted[] }) {
  const groups = [...Map.groupBy(things, ({ thing }) => thing.types[0])].slice(0, 6);
  return (
    <div class="leaders">
      {groups.map(([kind, members]) => (
        <div key={kind}>
          <h3>
            {capitalised(members[0]!.thing.kinds[0] ?? "Of no kind")}
            {kind && <a href={href("kind", { iri: kind, sort: "-passages" })}>All</a>}
          </h3>
          <ul>
            {members.slice(0, 10).map(({ thing, count }) => (
              <li key={thing.iri}>
                <ThingLink thing={thing} />
                <span class="numeric muted">{number(count)}</span>
              </li>
            ))}
          </ul>
        </div>
      ))}
    </div>
  );
}
