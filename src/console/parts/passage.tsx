import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { Thing } from "../graph/things.js";
import { resourceHref } from "../route.js";
import { ThingLink } from "./thing.js";

const EXCERPT_CHARS = 320;

/** Matches any of the phrases at the start of a word, whatever their case and spacing. */
export function anyOf(phrases: string[]): RegExp | undefined {
  const patterns = phrases
    .filter((phrase) => phrase.trim())
    .sort((a, b) => b.length - a.length)
    .map((phrase) =>
      phrase
        .trim()
        .replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")
        .replace(/\s+/g, "\\s+"),
    );
  // Scripts without spaces have no capitals either.
  return patterns.length > 0 ? new RegExp(`(?<![\\p{LC}\\p{N}])(${patterns.join("|")})`, "iu") : undefined;
}

const Marked = ({ text, marks }: { text: string; marks?: RegExp }) => (
  <>
    {(marks ? text.split(marks) : [text]).map((piece, index) =>
      index % 2 === 1 ? <mark>{piece}</mark> : piece,
    )}
  </>
);

/** A passage is Markdown. Headings and tables lose their marks, and all else shows as it is. */
function Prose({ text, marks }: { text: string; marks?: RegExp }) {
  return text.split(/\n{2,}/).map((block) => {
    const lines = block.split("\n");
    if (lines.every((line) => /^\|.*\|$/.test(line))) {
      const rows = lines
        .filter((line) => !/^[|:\s-]+$/.test(line))
        .map((line) => line.slice(1, -1).split(/(?<!\\)\|/));
      return (
        <table>
          {rows.map((cells) => (
            <tr>
              {cells.map((cell) => (
                <td>
                  <Marked text={cell.replaceAll("\\|", "|")} marks={marks} />
                </td>
              ))}
            </tr>
          ))}
        </table>
      );
    }
    const heading = /^#{1,6} (.*)$/.exec(block)?.[1];
    return (
      <p class={heading && "title"} dir="auto">
        <Marked text={heading ?? block} marks={marks} />
      </p>
    );
  });
}

/** The lines around the first mark, on one line. */
function excerpt(text: string, marks?: RegExp): string {
  const flat = text
    .replace(/^#{1,6} .*\n+(?=.)|^\|[|:\s-]+\|$/gm, (line) =>
      marks?.test(line) ? line.replace(/^#+ (.*)\n+/, "$1 · ") : "",
    )
    .replace(/^\| | \|$/gm, " ")
    .replace(/\s+/g, " ")
    .trim();
  const found = marks ? flat.search(marks) : 0;
  const start = found > EXCERPT_CHARS / 2 ? flat.lastIndexOf(" ", found - 60) + 1 : 0;
  const from = found - start > EXCERPT_CHARS / 2 ? found - 60 : start;
  const cut = flat.length > from + EXCERPT_CHARS;
  const shown = flat.slice(from, from + EXCERPT_CHARS);
  return `${from > 0 ? "… " : ""}${cut ? `${shown.replace(/ \S{0,30}$/, "")} …` : shown}`.toWellFormed();
}

interface Props {
  iri: string;
  text: string;
  file?: Pick<Thing, "iri" | "name" | "look">;
  page?: string | number;
  section?: string;
  marks?: RegExp;
  /** Starts as an excerpt. */
  brief?: boolean;
  children?: ComponentChildren;
}

export function PassageItem({ iri, text, file, page, section, marks, brief, children }: Props) {
  const [whole, setWhole] = useState(!brief);
  const short = excerpt(text, marks);
  return (
    <li class="passage">
      <div class="origin">
        {file && <ThingLink thing={file} />}
        <a class="muted" href={resourceHref(iri)} dir="auto">
          {[page && `page ${page}`, section].filter(Boolean).join(" · ") || "passage"}
        </a>
      </div>
      <div class="prose">
        {whole ? (
          <Prose text={text} marks={marks} />
        ) : (
          <p dir="auto">
            <Marked text={short} marks={marks} />
          </p>
        )}
      </div>
      {brief && /^…|…$/.test(short) && (
        <button class="link" aria-expanded={whole} onClick={() => setWhole(!whole)}>
          {whole ? "Show less" : "Show the whole passage"}
        </button>
      )}
      {children}
    </li>
  );
}
