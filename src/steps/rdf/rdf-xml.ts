import type { Quad } from "@rdfjs/types";
import { RdfXmlParser } from "rdfxml-streaming-parser";
import { messageOf, PermanentError, QuadmillError } from "../../errors.js";
import type { Batches } from "../structured/limits.js";
import { syntaxError, unquoted } from "../structured/line-error.js";
import type { StreamOptions } from "./params.js";
import { type Parsed, storable } from "./storable.js";

type Tag = Parameters<RdfXmlParser["onTag"]>[0];

/** What the parser keeps private. It never closes its XML parser, and so takes half a file for a whole one. */
interface Inside {
  saxParser: { line: number; ENTITIES: Record<string, string>; write(text: string | null): void };
  activeTagStack: { childrenStringTags?: string[] }[];
}

const MAX_ENTITY_CHARS = 65_536;

class Reader extends RdfXmlParser {
  private readonly inside = this as unknown as Inside;
  private readonly quads: Parsed[] = [];
  private text = "";
  /** Read since the last quad. */
  private waitingChars = 0;

  constructor(private readonly reading: StreamOptions) {
    super({ baseIRI: reading.base, trackPosition: true, validateUri: false });
  }

  /** Gives the quads that this text completes. `null` ends the document. */
  parse(text: string | null): Iterable<Quad> {
    const { saxParser } = this.inside;
    this.reading.term(this.waitingChars);
    this.waitingChars += text?.length ?? 0;
    try {
      // With no listener, an "error" event throws.
      saxParser.write(text);
    } catch (error) {
      if (error instanceof QuadmillError) throw error;
      const message = messageOf(error).replace(/^(\d+:\d+|Line \d+ column \d+): /, "");
      throw syntaxError(saxParser.line, unquoted(message));
    }
    return storable(this.quads.splice(0));
  }

  override push(quad: Quad): boolean {
    this.waitingChars = 0;
    this.reading.term(quad.object.value.length);
    this.quads.push([quad, this.inside.saxParser.line]);
    return true;
  }

  /** The parser keeps only the last piece of a text that a comment or a CDATA section divides. */
  protected override onText(text: string): void {
    // Entities can make a text far longer than it was written.
    this.reading.term(this.text.length + text.length);
    this.text += text;
  }

  private endText(): void {
    const isMarkup = this.inside.activeTagStack.at(-1)?.childrenStringTags;
    const escaped = (text: string) =>
      text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
    if (this.text) super.onText(isMarkup ? escaped(this.text) : this.text);
    this.text = "";
  }

  protected override onTag(tag: Tag): void {
    const depth = this.inside.activeTagStack.length;
    this.reading.depth(depth + 1);
    if (
      depth === 1 &&
      tag.uri === "http://www.w3.org/2002/07/owl#" &&
      /^(Prefix|Declaration)$/.test(tag.local)
    ) {
      throw new PermanentError(
        "unsupported_format",
        "the file is OWL/XML, not RDF. Save it as RDF/XML or Turtle.",
      );
    }
    this.endText();
    super.onTag(tag);
  }

  protected override onCloseTag(): void {
    this.endText();
    super.onCloseTag();
  }

  /** Ontologies define one entity by another. External ones stay undefined: nothing is fetched. */
  protected override onDoctype(doctype: string): void {
    const { ENTITIES } = this.inside.saxParser;
    for (const [, name = "", , text = ""] of doctype.matchAll(
      /<!ENTITY\s+([^\s%]+)\s+(["'])([^]*?)\2\s*>/g,
    )) {
      let size = 0;
      ENTITIES[name] = text.replace(
        /&(#x?)?([^&;\s]+);/g,
        (reference, radix: string | undefined, id: string) => {
          const value = radix
            ? String.fromCodePoint(parseInt(id, radix === "#" ? 10 : 16))
            : (ENTITIES[id] ?? reference);
          if ((size += value.length) <= MAX_ENTITY_CHARS) return value;
          throw new PermanentError(
            "over_limit",
            `an XML entity expands to over ${MAX_ENTITY_CHARS} characters.`,
          );
        },
      );
    }
  }
}

export async function* readRdfXml(text: AsyncIterable<string>, options: StreamOptions): Batches {
  const reader = new Reader(options);
  let started = false;
  for await (const chunk of text) {
    // XML allows nothing before its declaration, but templates often leave a blank line there.
    const [, space = "", declaration = ""] = (!started && /^(\s*)(<\?xml\s[^>]*>)/.exec(chunk)) || [];
    yield reader.parse(declaration + space + chunk.slice(space.length + declaration.length));
    started = true;
  }
  yield reader.parse(null);
}
