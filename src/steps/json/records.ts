// JSON text to values: one document, or one a line.
import { printParseErrorCode, visit } from "jsonc-parser";
import { syntaxError } from "../structured/line-error.js";
import { headOf, joined, linesIn, type Pieces } from "../text/pieces.js";

export interface JsonRecord {
  value: unknown;
  /** Only in JSON Lines. */
  line?: number;
}

/**
 * Starts a string that stands for a number: one that a double would round, or one that must serve as an id.
 * No well-formed text holds a lone surrogate.
 */
export const NUMBER_MARK = "\udfff";

/** An escape, a quote or a long integer. A pattern for a whole string would overflow the stack on a long one. */
const TOKEN = /\\.|"|(?<![\d.eE+-])-?[1-9]\d{15,}(?![\d.eE])(?!\s*:)/g;

/** The same, with each number that has a fraction or an exponent. */
const ROW_TOKEN = /\\.|"|(?<![\d.eE+-])-?(?:\d{16,}|\d+(?=[.eE]))(?:\.\d+)?(?:[eE][+-]?\d+)?/g;

/** Node 20 gives a reviver no source text, so the numbers that must keep their digits are put in quotes first. */
function parseMarking(text: string, tokens: RegExp): unknown {
  let inString = false;
  const quoted = text.replace(tokens, (token) => {
    if (token === '"') inString = !inString;
    return inString || token.length <= 2 ? token : `"${NUMBER_MARK}${token}"`;
  });
  return JSON.parse(quoted);
}

const parse = (text: string): unknown =>
  /[:,[]\s*-?\d{16}/.test(text) ? parseMarking(text, TOKEN) : JSON.parse(text);

/** V8's own message often has no position, and quotes the text. */
function failureOf(text: string, firstLine: number): Error {
  let failure = syntaxError(firstLine, "this is not JSON");
  try {
    const onError = (code: number, _offset: number, _length: number, line: number) => {
      const words = printParseErrorCode(code)
        .replace(/\B[A-Z]/g, " $&")
        .toLowerCase();
      throw (failure = syntaxError(firstLine + line, `this is not JSON (${words})`));
    };
    visit(text, { onError }, { disallowComments: true });
  } catch {
    // The first error ends the visit; so does nesting deeper than the stack.
  }
  return failure;
}

function* linesOf(pieces: Iterable<string>): Iterable<JsonRecord> {
  let line = 0;
  for (const content of linesIn(pieces)) {
    line++;
    if (!content.trim()) continue;
    let value;
    try {
      value = parse(content);
    } catch {
      throw failureOf(content, line);
    }
    yield { value, line };
  }
}

/** A database's row, whose decimals are exact. */
export function rowOf(text: string): JsonRecord {
  try {
    return { value: parseMarking(text, ROW_TOKEN) };
  } catch {
    throw failureOf(text, 1);
  }
}

/** JSON and JSON Lines often have each other's extension, so the first line counts for more than the name. */
export function recordsOf(pieces: Pieces, namedAsLines: boolean): Iterable<JsonRecord> {
  const head = headOf(pieces(), (text) => /^\s*\S[^\r\n]*[\r\n]\s*\S/.test(text));
  const opensDocument = /^\s*[[{][ \t]*[\r\n]/.test(head);
  const hasLines = /^\s*\{[^\r\n]*\}[ \t]*[\r\n]\s*\{/.test(head);
  if (hasLines || (namedAsLines && !opensDocument) || !head.trim()) return linesOf(pieces());
  const text = joined(pieces());
  try {
    return [{ value: parse(text) }];
  } catch {
    throw failureOf(text, 1);
  }
}
