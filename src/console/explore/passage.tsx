import type { Thing } from "../graph/things.js";
import { Icon } from "../parts/icon.js";
import { useKept } from "../place.js";
import { href, resourceHref } from "../route.js";
import { FileBadge } from "./file-state.js";
import { excerpt, type Marks, Prose } from "./prose.js";

/** What to mark in a passage when its file is opened: a phrase, or the words of a search. */
export interface Sought {
  mark?: string;
  words?: string;
}

/** A file's page, open at one of its passages. */
export const passageHref = (file: string, passage: string, sought: Sought) =>
  href("resource", { iri: file, passage, ...sought });

interface Props {
  iri: string;
  text: string;
  /** Left out where the page is that file's. */
  file?: Pick<Thing, "iri" | "name">;
  /** From 1, where the passages are shown in order. */
  number?: number;
  page?: string | number;
  section?: string;
  marks: Marks;
  sought?: Sought;
  /** Starts as an excerpt: this one, or else the words around the first mark. */
  brief?: boolean | string;
  /** The reader came for this one. */
  current?: boolean;
}

export function PassageItem({
  iri,
  text,
  file,
  number,
  page,
  section,
  marks,
  sought = {},
  brief,
  current,
}: Props) {
  const [whole, setWhole] = useKept(`whole ${iri}`, false);
  // The section is named above the text already.
  const body = text.replace(/^#{1,6} (.*)\n+(?=.)/, (line, heading: string) =>
    section?.endsWith(heading) && !(marks.found ?? marks.words)?.test(heading) ? "" : line,
  );
  const short = brief ? excerpt(body, typeof brief === "string" ? brief : marks.found) : body;
  const inFile = file && !current ? passageHref(file.iri, iri, sought) : undefined;
  const place = [number && `Passage ${number}`, page && `page ${page}`, section].filter(Boolean).join(" · ");
  return (
    <li class="passage" aria-current={current ? "location" : undefined}>
      <div class="origin">
        {file && (
          <a class="named" data-look="file" href={inFile ?? resourceHref(file.iri)}>
            <Icon name="file" />
            <bdi>{file.name}</bdi>
          </a>
        )}
        {place && (
          <a class="muted" href={inFile ?? resourceHref(iri)} dir="auto">
            {place}
          </a>
        )}
        {file && <FileBadge iri={file.iri} />}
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
