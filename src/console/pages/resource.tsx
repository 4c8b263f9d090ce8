import { useEffect, useState } from "preact/hooks";
import { api } from "../api.js";
import { bytes, capitalised, fullTime, shortened } from "../format.js";
import { loadNeighbours } from "../graph/neighbours.js";
import {
  type Group,
  groupAt,
  isDetail,
  isTie,
  loadResource,
  MAX_GROUPS,
  mergedInto,
  type Resource,
} from "../graph/resource.js";
import { ref, type Term } from "../graph/sparql.js";
import { compact, inWords } from "../graph/vocabulary.js";
import { Action } from "../parts/action.js";
import { Aliases } from "../parts/aliases.js";
import { More, OwnFacts, StatedFacts } from "../parts/facts.js";
import { Card, Empty, Heading, Loaded } from "../parts/frame.js";
import { Icon } from "../parts/icon.js";
import { passagesFor, PassagesOf } from "../parts/passages-of.js";
import { Picture } from "../parts/picture.js";
import { Chips, kindOf, Value } from "../parts/thing.js";
import { href, resourceHref } from "../route.js";
import { useLoad } from "../use-load.js";

interface Props {
  iri: string;
  resource: Resource;
  onMore: (group: Group) => void;
}

export function ResourcePage({ iri }: { iri: string }) {
  const [limits, setLimits] = useState(new Map<string, number>());
  const load = useLoad((signal) => loadResource(iri, limits, signal), [limits]);
  const onMore = ({ path, values }: Group) => setLimits(new Map(limits).set(path, values.length + 50));
  const node = load.data && mergedInto(load.data);
  useEffect(() => {
    // In place of this page, so that Back does not lead here again.
    if (node) location.replace(resourceHref(node));
  }, [node]);
  if (node) return null;
  return (
    <Loaded load={load}>{(resource) => <Described iri={iri} resource={resource} onMore={onMore} />}</Loaded>
  );
}

function Described(props: Props) {
  const { iri, resource } = props;
  const thing = resource.things(iri);
  const first = (path: string) => groupAt(resource, path)?.values[0]?.value;
  const sha256 = first("doc:sha256");
  const passages = passagesFor(iri, resource);
  const query = `SELECT ?subject ?property ?object WHERE {\n  { ${ref(iri)} ?property ?object }\n  UNION { ?subject ?property ${ref(iri)} }\n}\nLIMIT 1000`;

  return (
    <>
      <Heading
        above={
          <span class="named" data-look={thing.look}>
            <Icon name={thing.look} />
            {kindOf(thing) || "Resource"}
          </span>
        }
        title={shortened(thing.name, 200)}
        below={<code class="iri">{iri}</code>}
      >
        {sha256 && (
          <Action
            icon="download"
            needs="download"
            act={() => api.download({ sha256, name: first("doc:name") ?? sha256 })}
          >
            Download
          </Action>
        )}
        {/* The only link whose address comes from the data, so only these two schemes pass. */}
        {/^https?:\/\//i.test(iri) && (
          <a class="button" href={iri} target="_blank" rel="noopener noreferrer">
            <Icon name="external" />
            Open on the web
          </a>
        )}
        <a class="button" href={href("sparql", { query })}>
          <Icon name="sparql" />
          Query
        </a>
      </Heading>
      {resource.groups.length === 0 ? (
        <Empty icon="thing" title="The graph says nothing of this">
          The files that told of it may have been removed. <a href={href("search")}>See what is there</a>.
        </Empty>
      ) : (
        <>
          <Neighbours {...props} />
          <div class="columns">
            <div>
              <OwnFacts {...props} />
              {(thing.look === "file" || thing.look === "passage") && (
                <StatedFacts iri={iri} isFile={thing.look === "file"} />
              )}
              {groupAt(resource, "~owl:sameAs") && <Aliases iri={iri} />}
              <Details {...props} />
            </div>
            {passages && <PassagesOf iri={iri} choice={passages} />}
          </div>
        </>
      )}
    </>
  );
}

function Neighbours({ iri, resource }: Props) {
  const load = useLoad((signal) => loadNeighbours(iri, resource, signal));
  if (load.data?.shown.length === 0) return null;
  return (
    <Card title="Neighbours" aside={load.data?.more && `The first ${load.data.shown.length}`}>
      <Loaded load={load}>
        {({ shown }) => <Picture thing={resource.things(iri)} neighbours={shown} />}
      </Loaded>
    </Card>
  );
}

/** Quadmill's own properties. What a document says about itself is shown before these. */
const OURS = /^\^?(doc|qm):/;

const INCOMING = new Map([
  ["^qm:content", "Found at"],
  ["^rdf:type", "Of this kind"],
]);

function Details({ resource: { groups, things }, onMore }: Props) {
  const details = groups.filter((group) => isDetail(group) && !isTie(group) && group.path !== "doc:content");
  if (details.length === 0) return null;
  details.sort((a, b) => Number(OURS.test(a.path)) - Number(OURS.test(b.path)));

  function show(term: Term, { path }: Group) {
    if (path === "rdf:type")
      return <a href={href("kind", { iri: term.value })}>{capitalised(inWords(term.value))}</a>;
    if (path === "doc:file_size_bytes") return <span title={term.value}>{bytes(Number(term.value))}</span>;
    if (path === "doc:modified_time") return <span title={term.value}>{fullTime(term.value)}</span>;
    return <Value term={term} things={things} />;
  }

  return (
    <Card title="Details" aside={groups.length === MAX_GROUPS && `The first ${MAX_GROUPS} properties`}>
      <dl class="details">
        {details.map((group) => (
          <div key={group.path}>
            <dt title={compact(group.property)}>
              {INCOMING.get(group.path) ??
                capitalised(inWords(group.property)) + (group.incoming ? " of" : "")}
            </dt>
            <dd>
              {group.path === "schema:mentions" ? (
                <Chips things={group.values.map(({ value }) => things(value))} />
              ) : (
                group.values.map((term) => <div>{show(term, group)}</div>)
              )}
              <More group={group} onMore={onMore} />
            </dd>
          </div>
        ))}
      </dl>
    </Card>
  );
}
