// A cursor over a query's tokens. The first mistake ends the reading.
import { shown, type Token, tokenAt } from "./tokens.js";

export class Stop extends Error {
  constructor(
    reason: string,
    readonly token: Token,
  ) {
    super(reason);
  }
}

/** The variables that a pattern binds. */
export type Scope = Set<string>;

/** The grammar is a circle: a query has groups, which have queries and expressions, which have groups. */
export interface Nested {
  group: (reader: Reader) => Scope;
  select: (reader: Reader) => Scope;
}

export class Reader {
  token: Token;
  previous: Token;

  constructor(
    readonly text: string,
    /** Those that are declared, without their colons. */
    readonly prefixes: Set<string>,
    readonly nested: Nested,
  ) {
    this.previous = this.token = tokenAt(text, 0);
  }

  /** The token, with a keyword in capitals. */
  get key(): string {
    return keyOf(this.token);
  }

  get following(): Token {
    return tokenAt(this.text, this.token.end);
  }

  /** Whether a line ends between the last token and this one. */
  get onNewLine(): boolean {
    return /[\r\n]/.test(this.text.slice(this.previous.end, this.token.start));
  }

  /** Whether nothing at all is between the last token and this one. */
  get touches(): boolean {
    return this.previous.end === this.token.start;
  }

  is(...keys: string[]): boolean {
    return keys.includes(this.key);
  }

  isKind(...kinds: Token["kind"][]): boolean {
    return kinds.includes(this.token.kind);
  }

  /** Whether the text goes on with these characters, whatever tokens they make. */
  sees(characters: string): boolean {
    return this.text.startsWith(characters, this.token.start);
  }

  next(length = this.token.text.length): Token {
    const { start } = this.token;
    this.previous = { ...this.token, text: this.text.slice(start, start + length), end: start + length };
    this.token = tokenAt(this.text, start + length);
    return this.previous;
  }

  take(...keys: string[]): Token | undefined {
    return this.is(...keys) ? this.next() : undefined;
  }

  /** For marks that can also be read as the start of an IRI, or as several marks. */
  takeMark(characters: string): Token | undefined {
    return this.sees(characters) ? this.next(characters.length) : undefined;
  }

  /** The query's own words from one token to another, for a cure to quote. Long ones give way to dots. */
  quote(first: Token, last = this.previous): string {
    const words = this.text.slice(first.start, last.end).replace(/\s+/g, " ");
    return words.length > 60 ? `${shown(first)}…` : words;
  }

  fail(reason: string, token = this.isKind("end") ? this.previous : this.token): never {
    throw new Stop(reason, token);
  }
}

export const keyOf = ({ kind, text }: Token): string => (kind === "word" ? text.toUpperCase() : text);

/** ?x and $x are one variable. */
export const nameOf = (variable: Token): string => variable.text.slice(1);
