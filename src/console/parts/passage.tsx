import { useState } from "preact/hooks";
import type { Thing } from "../graph/things.js";
import { resourceHref } from "../route.js";
import { excerpt, type Marks, Prose } from "./prose.js";
import { ThingLink } from "./thing.js";

interface Props {
  iri: string;
  text: string;
  file?: Pick<Thing, "iri" | "name" | "look">;
  page?: string | number;
  section?: string;
  /** Set only for a search hit. */
  state?: "current" | "replaced" | "gone";
  marks?: Marks;
  /** Starts as an excerpt. */
  brief?: boolean;
}

export function PassageItem({ iri, text, file, page, section, state = "current", marks, brief }: Props) {
  const [whole, setWhole] = useState(false);
  // The section is named above the text already.
  const body = text.replace(/^#{1,6} (.*)\n+(?=.)/, (line, heading: string) =>
    section?.endsWith(heading) ? "" : line,
  );
  const short = brief ? excerpt(body, marks) : body;
  return (
    <li class="passage">
      <div class="origin">
        {file && <ThingLink thing={file} />}
        <a class="muted" href={resourceHref(iri)} dir="auto">
          {[page && `page ${page}`, section].filter(Boolean).join(" · ") || "Passage"}
        </a>
        {state !== "current" && (
          <strong>{state === "replaced" ? "Replaced by a newer version" : "Removed from its source"}</strong>
        )}
      </div>
      <Prose text={whole ? body : short} marks={marks} />
      {short !== body && (
        <button class="link" aria-expanded={whole} onClick={() => setWhole(!whole)}>
          {whole ? "Show less" : "Show the whole passage"}
        </button>
      )}
    </li>
  );
}
