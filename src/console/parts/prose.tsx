// A passage's text, which is Markdown. Headings and tables lose their marks; all else, HTML too, shows as it is.
import type { Thing } from "../graph/things.js";
import { resourceHref } from "../route.js";

const EXCERPT_CHARS = 360;

/** What stands out in a text. */
export interface Marks {
  pattern: RegExp;
  /** Where the phrases are names, each links to its thing. */
  things?: Thing[];
}

/** Any of the phrases at the start of a word, whatever their case and spacing. */
export function marking(phrases: string[], things?: Thing[]): Marks | undefined {
  const patterns = phrases
    .map((phrase) => phrase.trim())
    .filter(Boolean)
    .sort((a, b) => b.length - a.length)
    .map((phrase) => phrase.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replace(/\s+/g, "\\s+"));
  if (patterns.length === 0) return undefined;
  // Word boundaries look only at letters that have case, since scripts without spaces have no case. A name must also
  // end where a word ends.
  const end = things ? "(?!\\p{LC})" : "";
  return { pattern: new RegExp(`(?<!\\p{LC})(${patterns.join("|")})${end}`, "iu"), things };
}

const folded = (name: string) => name.toLowerCase().replace(/\s+/g, " ");

function marked(text: string, marks?: Marks) {
  return (marks ? text.split(marks.pattern) : [text]).map((piece, index) => {
    if (index % 2 === 0) return piece;
    const thing = marks?.things?.find(({ name }) => folded(name) === folded(piece));
    if (!thing) return <mark>{piece}</mark>;
    return (
      <a class="named" data-look={thing.look} href={resourceHref(thing.iri)}>
        {piece}
      </a>
    );
  });
}

export function Prose({ text, marks }: { text: string; marks?: Marks }) {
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
            {marked(heading ?? block, marks)}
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
                <td>{marked(cell.replaceAll("\\|", "|"), marks)}</td>
              ))}
            </tr>
          ))}
        </table>
      );
    });
  return <div class="prose">{blocks}</div>;
}

/** The words around the first mark, as one paragraph. A short text stays whole. */
export function excerpt(text: string, marks?: Marks): string {
  if (text.length <= EXCERPT_CHARS * 1.25) return text;
  const flat = text
    .replace(/^#{1,6} |^\|[|:\s-]+\|$|^\|/gm, "")
    .replace(/\s+/g, " ")
    .trim();
  const from = Math.max(0, (marks ? flat.search(marks.pattern) : 0) - 80);
  let shown = flat.slice(from, from + EXCERPT_CHARS);
  if (from > 0) shown = `… ${shown.replace(/^\S{0,30} /, "")}`;
  if (from + EXCERPT_CHARS < flat.length) shown = `${shown.replace(/ \S{0,30}$/, "")} …`;
  return shown.toWellFormed();
}
