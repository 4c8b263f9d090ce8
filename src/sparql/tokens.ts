// The tokens of SPARQL. Any text has tokens: a character that begins none is a token by itself.

export interface Token {
  kind: "iri" | "string" | "variable" | "language" | "number" | "name" | "word" | "mark" | "end";
  text: string;
  start: number;
  end: number;
}

export const COMMENT = /#[^\r\n]*/;
export const IRI = /<[^<>"{}|^` \t\r\n]*>/;
/** An unclosed string counts as one too. Otherwise each quote in it would start another scan to the end. */
export const STRING =
  /"""(?:[^"\\]+|\\[^]|"(?!""))*(?:""")?|'''(?:[^'\\]+|\\[^]|'(?!''))*(?:''')?|"(?:[^"\\\r\n]+|\\.)*"?|'(?:[^'\\\r\n]+|\\.)*'?/;

// PN_CHARS_BASE and what a variable's name may have besides: SPARQL 1.1, section 19.8.
const LETTER = String.raw`A-Za-z\xc0-\xd6\xd8-\xf6\xf8-\u02ff\u0370-\u037d\u037f-\u1fff\u200c-\u200d\u2070-\u218f\u2c00-\u2fef\u3001-\ud7ff\uf900-\ufdcf\ufdf0-\ufffd\u{10000}-\u{effff}`;
const INNER = String.raw`\u0300-\u036f${LETTER}\d_\xb7\u203f\u2040`;
const LOCAL = String.raw`(?:[${INNER}:-]|%[\dA-Fa-f]{2}|\\[_~.!$&'()*+,;=/?#@%-])`;

const KINDS = Object.entries({
  iri: IRI.source,
  string: STRING.source,
  variable: `[?$][${INNER}]+`,
  language: String.raw`@[A-Za-z]+(?:--?[A-Za-z\d]+)*`,
  number: String.raw`(?:\d+\.?\d*|\.\d+)[eE][+-]?\d+|\d*\.\d+|\d+`,
  // A prefixed name, or a blank node's label. The bound keeps a long run of "a.b.c" from taking quadratic time.
  name: String.raw`(?:[${LETTER}_][${INNER}.-]{0,200})?:(?:(?!-)${LOCAL}(?:\.*${LOCAL})*)?`,
  word: `[${INNER}]+`,
  mark: String.raw`&&|\|\||\^\^|[=!<>]=|[^]`,
}).map(([kind, source]) => [kind as Token["kind"], new RegExp(source, "uy")] as const);

const GAP = new RegExp(String.raw`(?:[ \t\r\n]+|${COMMENT.source})*`, "y");

/** The first token from that offset on. */
export function tokenAt(text: string, offset: number): Token {
  GAP.lastIndex = offset;
  const start = offset + GAP.exec(text)![0].length;
  for (const [kind, pattern] of KINDS) {
    pattern.lastIndex = start;
    const [found] = pattern.exec(text) ?? [];
    if (found) return { kind, text: found, start, end: start + found.length };
  }
  return { kind: "end", text: "", start, end: start };
}

/** A token as a message quotes it. */
export function shown({ kind, text }: Token): string {
  const [line = ""] = /^.{0,40}/u.exec(text) ?? [];
  const short = line === text ? text : `${line}…`;
  return kind === "mark" ? `"${short}"` : short;
}

/** An update starts with one of these. */
export const UPDATE_KEYWORDS = [
  "INSERT",
  "DELETE",
  "LOAD",
  "CLEAR",
  "DROP",
  "CREATE",
  "ADD",
  "MOVE",
  "COPY",
  "WITH",
];
