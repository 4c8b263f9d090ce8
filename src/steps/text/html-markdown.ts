// HTML's elements, as a parser meets them, to Markdown. Nothing recurses, so depth cannot overflow the stack.
// Emphasis and link targets are dropped: inside a sentence they only get in the way of search.
import { markdownTable } from "./markdown-table.js";
import { marked, type Script, spellScripts } from "./scripts.js";

export type Attributes = Record<string, string>;

const names = (list: string) => new Set(list.split(" "));
const UNSEEN = names("script style template title svg iframe datalist xml annotation rp ix:header");
const APART = names("button label input select textarea del");
const BLOCKS = names(
  "p div section article aside header footer nav main address blockquote figure figcaption caption center " +
    "dl dt dd details summary fieldset legend form option hr body dialog hgroup menu search",
);

const HIDING_STYLE = /(?:^|;)\s*(?:display\s*:\s*none|visibility\s*:\s*(?:hidden|collapse))/i;

/** A tab or a folded panel is hidden only until it is opened, and a whole page until its script has run. */
function isHidden(name: string, attributes: Attributes): boolean {
  const { hidden, style = "", role, class: classes = "" } = attributes;
  if (hidden === undefined && !HIDING_STYLE.test(style)) return false;
  const opens = hidden === "until-found" || role === "tabpanel" || role === "region";
  return !opens && !/^(html|body|main)$/.test(name) && !/\b(tab|accordion|collaps)(?!le)/i.test(classes);
}

/** What a form's field shows of its answer. */
function answerOf({ type = "", value = "", checked }: Attributes): string {
  if (/^(checkbox|radio)$/i.test(type)) return checked === undefined ? "" : "☒";
  return /^(hidden|password|submit|reset|button|image|file|range|color)$/i.test(type) ? "" : value;
}

/** A cell with more text than this is part of a page's layout, not a datum. */
const MAX_CELL_CHARS = 1000;
const MAX_SPAN = 100;
const MAX_INDENT = 8;
const JOINED_BLOCKS = 1000;

const span = (value: string | undefined) =>
  Math.min(Math.max(Number.parseInt(value ?? "") || 1, 1), MAX_SPAN);

/** Finished blocks, and the text of the one being written. */
class Flow {
  #done: string[] = [];
  /** So many of them have been joined from others. */
  #joined = 1;
  #afterItem = false;
  text = "";
  /** The mark of a heading or list item, which waits for its text. */
  mark = "";

  endBlock(): void {
    const text = this.text
      .replace(/ +/g, " ")
      .replace(/ ?\n ?/g, "\n")
      .trim();
    this.text = "";
    if (!text) return;
    if (this.mark.startsWith("#")) this.add(this.mark + text.replace(/\n+/g, " "));
    else this.add(this.mark + text.replace(/^(?=#{1,6} |```|~~~|[=-]+$)/gm, "\\"), this.mark !== "");
  }

  add(block: string, isItem = false): void {
    if (!block) return;
    this.#done.push(isItem && this.#afterItem ? "\n" : "\n\n", block);
    // A block may be a slice of the page, which it would keep in memory.
    if (this.#done.length > this.#joined + JOINED_BLOCKS)
      this.#done.push(this.#done.splice(this.#joined++).join(""));
    this.#afterItem = isItem;
    this.mark = "";
  }

  finish(): string {
    this.endBlock();
    return this.#done.slice(1).join("");
  }
}

interface Table {
  /** As JSON, which takes a fraction of the memory of an array of slices. */
  rows: string[];
  /** The row after those, until it ends. */
  row?: string[];
  /** For each column, the first row that no cell from above covers. */
  freeFrom: number[];
  isLayout: boolean;
  /** Set while a cell is open. The parser leaves one open past the next if a tag inside it is unclosed. */
  endCell?: () => void;
}

function startRow(table: Table | undefined): void {
  if (table?.row) table.rows.push(JSON.stringify(table.row));
  if (table) table.row = [];
}

function* rowsOf({ rows, row }: Table): Iterable<string[]> {
  for (const json of rows) yield JSON.parse(json) as string[];
  if (row) yield row;
}

/** Whether it has several rows with text, and some row has several cells with text. */
function isGrid(table: Table): boolean {
  let [rows, widest] = [0, 0];
  for (const row of rowsOf(table)) {
    const { length } = row.filter(Boolean);
    [rows, widest] = [rows + Math.min(length, 1), Math.max(widest, length)];
    if (rows > 1 && widest > 1) return true;
  }
  return false;
}

export class MarkdownWriter {
  #flow = new Flow();
  #lists: { next?: number }[] = [];
  #tables: Table[] = [];
  #unseen = 0;
  #inPre = false;
  #script: Script | undefined;
  /** The last character written, and whether a link ended with it. */
  #last = "";
  #afterLink = false;
  /** For each open element, what to do at its end. */
  #closers: ((() => void) | undefined)[] = [];

  get depth(): number {
    return this.#closers.length;
  }

  open(name: string, attributes: Attributes): void {
    const hide = UNSEEN.has(name) || isHidden(name, attributes);
    if (hide) this.#unseen++;
    this.#closers.push(
      hide ? () => this.#unseen-- : this.#unseen ? undefined : this.#begin(name, attributes),
    );
  }

  close(): void {
    this.#closers.pop()?.();
  }

  write(text: string): void {
    if (this.#unseen || !text) return;
    this.#flow.text += this.#inPre
      ? text
      : marked(text.replace(/\s+/g, " ").replaceAll("\u00ad", ""), this.#script);
    this.#last = text.slice(-1);
    this.#afterLink = false;
  }

  finish(): string {
    return spellScripts(this.#flow.finish());
  }

  #begin(name: string, attributes: Attributes): (() => void) | undefined {
    if (name === "br") this.#breakLine();
    if (this.#inPre) return BLOCKS.has(name) ? () => this.#last === "\n" || this.#breakLine() : undefined;
    if (name === "sup" || name === "sub") {
      const outer = this.#script;
      this.#script = name === "sup" ? "raised" : "lowered";
      return () => (this.#script = outer);
    }
    if (name === "a" && "href" in attributes) {
      // A style sheet sets the links of a menu apart.
      if (this.#afterLink && !this.#script) this.write(" ");
      return () => (this.#afterLink = true);
    }
    if (name === "input") this.write(` ${answerOf(attributes)}`);
    if (name === "option" && "selected" in attributes) return this.#block("☒ ");
    if (
      APART.has(name) ||
      (/display\s*:\s*(inline-)?(block|flex|grid)/i.test(attributes.style ?? "") && name === "span")
    ) {
      this.write(" ");
      return () => this.write(" ");
    }
    if (name === "img" && attributes.alt) this.write(` ${attributes.alt} `);
    if (name === "tr" || name === "td" || name === "th") this.#tables.at(-1)?.endCell?.();
    if (name === "tr") startRow(this.#tables.at(-1));
    if (name === "td" || name === "th") return this.#cell(attributes);
    if (name === "table") return this.#table(attributes);
    if (name === "pre") return this.#code();
    if (name === "ul" || name === "ol") return this.#list(name, attributes);
    if (name === "li") return this.#block(this.#itemMark());
    if (/^h[1-6]$/.test(name)) return this.#block(`${"#".repeat(Number(name[1]))} `);
    return BLOCKS.has(name) ? this.#block() : undefined;
  }

  #breakLine(): void {
    this.#flow.text += "\n";
    this.#last = "\n";
  }

  #block(mark?: string): () => void {
    const flow = this.#flow;
    this.#last = "";
    flow.endBlock();
    if (mark) flow.mark = mark;
    return () => {
      flow.endBlock();
      if (mark) flow.mark = "";
    };
  }

  #list(name: string, { start }: Attributes): () => void {
    const end = this.#block();
    this.#lists.push(name === "ol" ? { next: Number.parseInt(start ?? "") || 1 } : {});
    return () => {
      end();
      this.#lists.pop();
    };
  }

  #itemMark(): string {
    const list = this.#lists.at(-1);
    const indent = "   ".repeat(Math.min(Math.max(this.#lists.length - 1, 0), MAX_INDENT));
    return indent + (list?.next === undefined ? "- " : `${list.next++}. `);
  }

  #code(): () => void {
    this.#flow.endBlock();
    this.#inPre = true;
    return () => {
      const code = this.#flow.text.replace(/^[\r\n]+/, "").trimEnd();
      const fence = code.includes("```") ? "~~~~" : "```";
      this.#inPre = false;
      this.#flow.text = "";
      if (code) this.#flow.add(`${fence}\n${code}\n${fence}`);
    };
  }

  #table({ role }: Attributes): () => void {
    const outer = this.#tables.at(-1);
    if (outer) outer.isLayout = true;
    const table: Table = { rows: [], freeFrom: [], isLayout: role === "presentation" };
    this.#flow.endBlock();
    this.#tables.push(table);
    return () => {
      this.#tables.pop();
      this.#flow.endBlock();
      if (!table.isLayout && isGrid(table)) return this.#flow.add(markdownTable(rowsOf(table)));
      for (const row of rowsOf(table))
        this.#flow.add(row.filter(Boolean).join(table.isLayout ? "\n\n" : " "));
    };
  }

  #cell({ colspan, rowspan }: Attributes): () => void {
    const table = this.#tables.at(-1);
    if (!table) return this.#block();
    const outer = this.#flow;
    this.#flow = new Flow();
    const end = () => {
      if (table.endCell !== end) return;
      table.endCell = undefined;
      const text = this.#flow.finish();
      this.#flow = outer;
      if (text.length > MAX_CELL_CHARS || /^(#+ |```)/m.test(text)) table.isLayout = true;
      const [index, row] = [table.rows.length, (table.row ??= [])];
      while ((table.freeFrom[row.length] ?? 0) > index) row.push("");
      for (let column = 0; column < span(colspan); column++) {
        table.freeFrom[row.length] = index + span(rowspan);
        row.push(column === 0 ? text : "");
      }
    };
    return (table.endCell = end);
  }
}
