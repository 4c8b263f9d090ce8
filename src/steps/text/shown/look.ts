import { marked, type Script } from "../scripts.js";
import { inFont, isSymbolFont } from "./symbols.js";
import { escapeXml, unescapeXml } from "./xml-edit.js";

/** The formatting that decides which characters a reader sees. A key that is left out is inherited. */
export interface Look {
  hidden?: boolean;
  script?: Script | undefined;
  font?: string;
  /** Above the line, but not as a superscript. */
  isLifted?: boolean;
}

export const isPlain = ({ hidden, script, font }: Look): boolean => !hidden && !script && !isSymbolFont(font);

/** The XML of the characters that are seen. */
export function shown(xml: string, look: Look): string {
  if (look.hidden) return "";
  return marked(isSymbolFont(look.font) ? escapeXml(inFont(unescapeXml(xml), look.font)) : xml, look.script);
}

/** Deeper than any real document's. It also ends a circle of styles. */
const MAX_INHERITANCE = 50;

export class Styles {
  readonly #own = new Map<string, { look: Look; parent?: string }>();
  readonly #resolved = new Map<string, Look>();

  /** Returns the style, to be filled in before any `look` is asked for. */
  add(id: string, parent?: string): { look: Look; parent?: string } {
    const style = { look: {}, parent };
    this.#own.set(id, style);
    return style;
  }

  look(id: string, depth = 0): Look {
    const style = this.#own.get(id);
    if (!style || depth > MAX_INHERITANCE) return {};
    const look = this.#resolved.get(id) ?? {
      ...(style.parent && this.look(style.parent, depth + 1)),
      ...style.look,
    };
    this.#resolved.set(id, look);
    return look;
  }
}
