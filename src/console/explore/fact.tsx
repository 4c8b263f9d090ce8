// A fact as a sentence, above the words that back it.
import { counted } from "../format.js";
import { type Fact, factKey, otherQuotes, type Quote } from "../graph/evidence.js";
import type { Term } from "../graph/sparql.js";
import type { Things } from "../graph/things.js";
import { compact } from "../graph/vocabulary.js";
import { Problem } from "../parts/frame.js";
import { useGraph } from "../parts/live-graph.js";
import { Value } from "../parts/thing.js";
import { useKept } from "../place.js";
import { pointShown } from "../route.js";
import { FileBadge } from "./file-state.js";
import { OriginsOf } from "./origins.js";
import { passageHref } from "./passage.js";

const STEP = 25;

interface Props {
  fact: Fact;
  /** The page's own resource, which needs no link. */
  self?: string;
  things: Things;
  /** Its quotes may still come. */
  pending?: boolean;
}

export function FactItem({ fact, self, things, pending }: Props) {
  const { subject, property, object, backing } = fact;
  const [limit, setLimit] = useKept(factKey(fact), 0);
  const others = useGraph(
    async (signal) => (backing && limit > 0 ? otherQuotes(backing.quote.statement, limit, signal) : []),
    [limit, backing?.quote.statement],
  );
  const end = (term: Term) =>
    term.type === "uri" && term.value === self ? (
      <bdi class="self">{things(self).name}</bdi>
    ) : (
      <Value term={term} things={things} />
    );
  const hidden = (backing?.count ?? 0) - 1 - limit;
  const hasOrigin = !backing && !pending && !pointShown() && subject.type === "uri" && object.type === "uri";
  return (
    <li class="fact">
      {hasOrigin && (
        <button class="link" aria-expanded={limit > 0} onClick={() => setLimit(limit > 0 ? 0 : STEP)}>
          Source
        </button>
      )}
      <div>
        {end(subject)}{" "}
        <span class="property" title={compact(property)}>
          {backing?.quote.verb ?? things(property).words}
        </span>{" "}
        {end(object)}{" "}
        {backing && <Circumstances {...backing.quote} ended={backing.ended || backing.quote.ended} />}
      </div>
      {backing && <Quotation quote={backing.quote} />}
      {others.data?.map((quote) => (
        <Quotation key={quote.statement} quote={quote} circumstances />
      ))}
      {others.error && <Problem error={others.error} />}
      {hidden > 0 && (
        <button class="link" onClick={() => setLimit(limit + STEP)}>
          Also said in {counted(hidden, "other place")}
        </button>
      )}
      {hasOrigin && limit > 0 && <OriginsOf fact={fact} />}
    </li>
  );
}

/** As what, and when. */
function Circumstances({ role, start, end, ended }: Quote) {
  const period =
    start && end
      ? `${start} to ${end}`
      : start
        ? `${ended ? "from" : "since"} ${start}`
        : end && `until ${end}`;
  return (
    <>
      {[role && `as ${role}`, period, ended && !end && "ended"].filter(Boolean).map((words) => (
        <>
          <bdi class="tag">{words}</bdi>{" "}
        </>
      ))}
    </>
  );
}

function Quotation({ quote, circumstances }: { quote: Quote; circumstances?: boolean }) {
  const { text, chunk, file, page, confidence } = quote;
  return (
    <blockquote>
      <q dir="auto">{text.replace(/^#+ /, "")}</q>{" "}
      <a href={passageHref(file.iri, chunk, { mark: text })} title="Read it in its file">
        <bdi>{file.name}</bdi>
        {page && `, page ${page}`}
      </a>{" "}
      {confidence !== undefined && (
        <span class="confidence">(confidence {Math.round(confidence * 100)}%)</span>
      )}{" "}
      {circumstances && <Circumstances {...quote} />}
      <FileBadge iri={file.iri} />
    </blockquote>
  );
}
