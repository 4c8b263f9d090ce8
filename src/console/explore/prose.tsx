// A passage's text, which is Markdown. Headings and tables lose their marks; all else, HTML too, shows as it is.
import type { ComponentChildren } from "preact";
import { foldText } from "../../fold.js";
import type { Thing } from "../graph/things.js";
import { resourceHref } from "../route.js";
import { phraseMarks } from "./marks.js";

const EXCERPT_CHARS = 360;

/** What stands out in a text. */
export interface Marks {
  /** Phrases to mark. They may have names in them. */
  found?: RegExp;
  /** Single words to mark. They may be in names. */
  words?: RegExp;
  /** Their names link to their pages. */
  things?: Thing[];
}

const keyOf = (name: string) => foldText(name).replace(/\s+/g, " ");

/** Gives the text with each match of the pattern's group passed to `match`, and what lies between to `rest`. */
const split = (
  text: string,
  pattern: RegExp | undefined,
  match: (piece: string) => ComponentChildren,
  rest = (piece: string): ComponentChildren => piece,
) => (pattern ? text.split(pattern) : [text]).map((piece, index) => (index % 2 ? match : rest)(piece));

function marker({ found, words, things = [] }: Marks) {
  const names = things.flatMap((thing) => [thing.name, ...thing.names].map((name) => ({ name, thing })));
  const pattern = phraseMarks(names.map(({ name }) => name));
  const marked = (text: string) => split(text, words, (piece) => <mark>{piece}</mark>);
  function link(piece: string) {
    const thing = names.find(({ name }) => keyOf(name) === keyOf(piece))?.thing;
    if (!thing) return marked(piece);
    return (
      <a class="named" data-look={thing.look} href={resourceHref(thing.iri)}>
        {marked(piece)}
      </a>
    );
  }
  const linked = (text: string) => split(text, pattern, link, marked);
  return (text: string) => split(text, found, (piece) => <mark>{linked(piece)}</mark>, linked);
}

export function Prose({ text, marks }: { text: string; marks: Marks }) {
  const marked = marker(marks);
  const blocks = text
    .replace(/^```\w*$\n?/gm, "")
    .trim()
    .split(/\n{2,}/)
    .map((block) => {
      const lines = block.split("\n");
      if (!lines.every((line) => /^\|.*\|$/.test(line))) {
        const heading = /^#{1,6} (.*)$/.exec(block)?.[1];
        return (
          <p class={heading && "title"} dir="auto">
            {marked(heading ?? block)}
          </p>
        );
      }
      const rows = lines
        .filter((line) => !/^[|:\s-]+$/.test(line))
        .map((line) => line.slice(1, -1).split(/(?<!\\)\|/));
      return (
        <table>
          {rows.map((cells) => (
            <tr>
              {cells.map((cell) => (
                <td>{marked(cell.replaceAll("\\|", "|"))}</td>
              ))}
            </tr>
          ))}
        </table>
      );
    });
  return <div class="prose">{blocks}</div>;
}

/** The daemon's snippet, or the words around a pattern's first match, as one paragraph. A short text stays whole. */
export function excerpt(text: string, around?: string | RegExp): string {
  if (text.length <= EXCERPT_CHARS * 1.25) return text;
  if (typeof around === "string") return around.replace(/(?<=^| )(#{1,6}|\|[|:\s-]+\|) /g, "");
  const flat = text
    .replace(/^#{1,6} |^\|[|:\s-]+\|$|^\|/gm, "")
    .replace(/\s+/g, " ")
    .trim();
  const from = Math.max(0, (around ? flat.search(around) : 0) - 80);
  let shown = flat.slice(from, from + EXCERPT_CHARS);
  if (from > 0) shown = `… ${shown.replace(/^\S{0,30} /, "")}`;
  if (from + EXCERPT_CHARS < flat.length) shown = `${shown.replace(/ \S{0,30}$/, "")} …`;
  return shown.toWellFormed();
}
