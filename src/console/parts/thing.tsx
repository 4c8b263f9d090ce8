import { capitalised, shortened } from "../format.js";
import type { Term } from "../graph/sparql.js";
import type { Thing, Things } from "../graph/things.js";
import { inWords } from "../graph/vocabulary.js";
import { resourceHref } from "../route.js";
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

export const Chips = ({ things }: { things: Thing[] }) => (
  <div class="chips">
    {things.map((thing) => (
      <ThingLink key={thing.iri} thing={thing} chip />
    ))}
  </div>
);

export const kindOf = ({ types }: Thing) => types.map((type) => capitalised(inWords(type))).join(", ");

export const Value = ({ term, things }: { term: Term; things: Things }) =>
  term.type === "uri" ? <ThingLink thing={things(term.value)} /> : <Literal term={term} />;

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
