import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { capitalised, shortened } from "../format.js";
import type { List } from "../graph/lists.js";
import type { Term } from "../graph/sparql.js";
import type { Thing, Things } from "../graph/things.js";
import { compact } from "../graph/vocabulary.js";
import { href, resourceHref } from "../route.js";
import { Icon } from "./icon.js";

export const ThingLink = ({
  thing,
  chip,
}: {
  thing: Pick<Thing, "iri" | "name" | "look">;
  chip?: boolean;
}) => (
  <a class={chip ? "chip" : "named"} data-look={thing.look} href={resourceHref(thing.iri)} title={thing.iri}>
    <Icon name={thing.look} />
    <bdi>{shortened(thing.name, 200)}</bdi>
  </a>
);

export const Chips = ({ things, children }: { things: Thing[]; children?: ComponentChildren }) => (
  <div class="chips">
    {things.map((thing) => (
      <ThingLink key={thing.iri} thing={thing} chip />
    ))}
    {children}
  </div>
);

export const kindOf = ({ kinds }: Thing) => kinds.map(capitalised).join(", ");

/** A list shows its items. One inside it is only a link, since lists can contain each other. */
export function Value({ term, things, nested }: { term: Term; things: Things; nested?: boolean }) {
  if (term.type !== "uri") return <Literal term={term} />;
  if (compact(term.value) === "rdf:nil") return <span class="muted">an empty list</span>;
  const thing = things(term.value);
  return thing.list && !nested ? <Items list={thing.list} things={things} /> : <ThingLink thing={thing} />;
}

const FIRST_ITEMS = 6;

function Items({ list: { items, more }, things }: { list: List; things: Things }) {
  const [whole, setWhole] = useState(items.length <= FIRST_ITEMS);
  return (
    <ol class="items">
      {(whole ? items : items.slice(0, FIRST_ITEMS)).map((item) => (
        <li>
          <Value term={item} things={things} nested />
        </li>
      ))}
      {whole ? (
        more && <li class="muted">and more</li>
      ) : (
        <li>
          <button class="link" onClick={() => setWhole(true)}>
            Show more
          </button>
        </li>
      )}
    </ol>
  );
}

export const KindLink = ({ kind }: { kind: Thing }) => (
  <a href={href("kind", { iri: kind.iri })}>{capitalised(kind.words)}</a>
);

export function Literal({ term }: { term: Term }) {
  // SPARQL 1.2 servers may answer with a triple as a value.
  if (typeof term.value !== "string") return <code>{JSON.stringify(term.value)}</code>;
  if (term.type === "bnode") return <code>_:{term.value}</code>;
  const language = term["xml:lang"];
  return (
    <bdi class="literal" lang={language} title={term.datatype}>
      {term.value}
      {language && <small class="muted"> @{language}</small>}
    </bdi>
  );
}
