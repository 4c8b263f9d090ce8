// A resource's plain values, and Quadmill's own notes on it.
import { bytes, capitalised, fullTime } from "../format.js";
import { type Group, isDetail, isTie, MAX_GROUPS } from "../graph/resource.js";
import type { Term } from "../graph/sparql.js";
import { compact } from "../graph/vocabulary.js";
import { Card } from "../parts/frame.js";
import { Chips, KindLink, Value } from "../parts/thing.js";
import { More, type ResourceProps } from "./facts.js";

/** Quadmill's own properties. What a document says about itself is shown before these. */
const OURS = /^\^?(doc|qm):/;

const INCOMING = new Map([
  ["^qm:content", "Found at"],
  ["^rdf:type", "Of this kind"],
]);

export function Details({ resource: { groups, things }, onMore }: ResourceProps) {
  const details = groups.filter((group) => isDetail(group) && !isTie(group) && group.path !== "doc:content");
  if (details.length === 0) return null;
  details.sort((a, b) => Number(OURS.test(a.path)) - Number(OURS.test(b.path)));

  function show(term: Term, { path }: Group) {
    if (path === "rdf:type") return <KindLink kind={things(term.value)} />;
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
                capitalised(things(group.property).words) + (group.incoming ? " of" : "")}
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
