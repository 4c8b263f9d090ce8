import { useEffect } from "preact/hooks";
import { api } from "../api.js";
import { Aliases } from "../explore/aliases.js";
import { Details } from "../explore/details.js";
import { OtherFacts, OwnFacts, type ResourceProps } from "../explore/facts.js";
import { FileNotices } from "../explore/file-state.js";
import { FileText } from "../explore/file-text.js";
import { Members } from "../explore/members.js";
import { DescribedIn } from "../explore/origins.js";
import { passagesFor, PassagesOf } from "../explore/passages-of.js";
import { Picture } from "../explore/picture.js";
import { Records } from "../explore/records.js";
import { shortened } from "../format.js";
import { loadNeighbours } from "../graph/neighbours.js";
import { type Group, groupAt, loadResource, mergedInto } from "../graph/resource.js";
import { ref } from "../graph/sparql.js";
import { hashIn } from "../graph/vocabulary.js";
import { Action } from "../parts/action.js";
import { Card, Empty, Heading, Loaded } from "../parts/frame.js";
import { Icon } from "../parts/icon.js";
import { IfWhole, useGraph } from "../parts/live-graph.js";
import { kindOf } from "../parts/thing.js";
import { useKept } from "../place.js";
import { href, param, pointShown, resourceHref } from "../route.js";
import { useLoad } from "../use-load.js";

export function ResourcePage({ iri }: { iri: string }) {
  const [limits, setLimits] = useKept("values", new Map<string, number>());
  const load = useGraph((signal) => loadResource(iri, limits, signal), [limits]);
  const onMore = ({ path, values }: Group) => setLimits(new Map(limits).set(path, values.length + 50));
  const node = load.data && mergedInto(load.data);
  useEffect(() => {
    // In place of this page, so that Back does not lead here again.
    if (node) location.replace(resourceHref(node));
  }, [node]);
  if (node) return null;
  return (
    <Loaded load={load}>
      {(resource) => (
        <>
          <Title iri={iri} resource={resource} onMore={onMore} />
          <FileNotices iri={iri} />
          {resource.groups.length > 0 ? (
            <Described iri={iri} resource={resource} onMore={onMore} />
          ) : (
            <Absent iri={iri} />
          )}
        </>
      )}
    </Loaded>
  );
}

function Title({ iri, resource }: ResourceProps) {
  const thing = resource.things(iri);
  const first = (path: string) => groupAt(resource, path)?.values[0]?.value;
  const sha256 = first("doc:sha256");
  const query = `SELECT ?subject ?property ?object WHERE {\n  { ${ref(iri)} ?property ?object }\n  UNION { ?subject ?property ${ref(iri)} }\n}\nLIMIT 1000`;
  return (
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
      {first("^rdf:type") && (
        <a class="button" href={href("kind", { iri })}>
          <Icon name="thing" />
          List this kind
        </a>
      )}
      {!iri.startsWith("urn:sha256:") && (
        <a class="button" href={href("paths", { from: iri })}>
          <Icon name="paths" />
          Paths
        </a>
      )}
      <a class="button" href={href("sparql", { query })}>
        <Icon name="sparql" />
        Query
      </a>
    </Heading>
  );
}

const Absent = ({ iri }: { iri: string }) => (
  <IfWhole>
    <Empty icon="thing" title="The graph says nothing of this">
      {hashIn(iri)
        ? "The file was removed, replaced or forgotten."
        : "The files that told of it may have been removed."}{" "}
      <a href={href("search")}>See what is there</a>.
    </Empty>
  </IfWhole>
);

function Described(props: ResourceProps) {
  const { iri, resource } = props;
  const thing = resource.things(iri);
  const sha256 = thing.look === "file" ? hashIn(iri) : undefined;
  const [passage, passages] = [param("passage"), passagesFor(iri, resource)];
  const text = groupAt(resource, "~doc:isChunkOf") && (
    <FileText key={passage} file={thing} passage={passage} />
  );
  // The passages that mention an entity are its way back, and to ask the ledger would read most files.
  const isData =
    !sha256 && !groupAt(resource, "qm:content") && !(passages && /^urn:(quadmill:entity|sha256):/.test(iri));
  // The ledger tells which file says what only for the present.
  const isNow = !pointShown();
  const lists = sha256 && (
    <>
      {groupAt(resource, "~dcterms:isPartOf") && (
        <Members title="Members" pattern={`?thing dcterms:isPartOf ${ref(iri)} .`} measures={["size"]} />
      )}
      {isNow && <Records sha256={sha256} />}
    </>
  );
  // Nothing that loads later may stand above the passage that the reader came for, or it would move.
  return (
    <>
      {!sha256 && <Neighbours {...props} />}
      {!passage && lists}
      <div class="columns">
        {sha256 && text}
        <div>
          <OwnFacts {...props} />
          <OtherFacts {...props} passage={passage} />
          {groupAt(resource, "~owl:sameAs") && <Aliases thing={thing} />}
          <Details {...props} />
        </div>
        <div>
          {isData && isNow && <DescribedIn iri={iri} />}
          {!sha256 && text}
          {passages && <PassagesOf choice={passages} />}
        </div>
      </div>
      {passage && lists}
      {sha256 && <Neighbours {...props} />}
    </>
  );
}

function Neighbours({ iri, resource }: ResourceProps) {
  const load = useLoad((signal) => loadNeighbours(iri, resource, signal), [resource]);
  if (load.data?.shown.length === 0) return null;
  return (
    <Card title="Neighbours" aside={load.data?.more && `The first ${load.data.shown.length}`}>
      <Loaded load={load}>
        {({ shown }) => <Picture thing={resource.things(iri)} neighbours={shown} />}
      </Loaded>
    </Card>
  );
}
