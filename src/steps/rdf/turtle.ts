// Turtle, TriG, N-Triples and N-Quads.
import { EventEmitter } from "node:events";
import type { Quad } from "@rdfjs/types";
import { Parser, type Token } from "n3";
import type { Batches } from "../structured/limits.js";
import { syntaxError, unquoted } from "../structured/line-error.js";
import type { StreamOptions } from "./params.js";
import { type Parsed, storable } from "./storable.js";

type ParserError = Error & { context?: { line?: number } };

function causeOf({ message }: ParserError): string {
  const prefix = /^Undefined prefix ("[^"]*")/.exec(message)?.[1];
  if (prefix) return `the prefix ${prefix} is not declared`;
  if (/\beof\b|^Unexpected "" on/.test(message)) return "the file ends in the middle of a statement";
  if (message.startsWith("Expected punctuation"))
    return 'a ".", ";" or "," is missing here or on the line before';
  const cause = unquoted(message.replace(/ on line \d+\.$/, "")).replace(/ to follow$/, "");
  return cause === "Unexpected" ? "unexpected text, such as a space in an IRI or a quote left open" : cause;
}

export async function* readTurtle(
  text: AsyncIterable<string>,
  format: string,
  options: StreamOptions,
): Batches {
  const quads: Parsed[] = [];
  let failure: Error | undefined;
  let [line, depth, waitingChars] = [1, 0, 0];
  const callbacks = {
    // A quad comes out with the token after its last, which may be on a later line.
    onTokenEnd(token: Token) {
      line = token.line;
      waitingChars = 0;
      options.term(token.value?.length ?? 0);
      if (token.type === "[" || token.type === "(") options.depth(++depth);
      else if (token.type === "]" || token.type === ")") depth--;
    },
    onQuad(error: ParserError | null, quad: Quad | null) {
      if (error) failure ??= syntaxError(error.context?.line ?? line, causeOf(error));
      else if (quad) quads.push([quad, line]);
    },
  };
  // The parser works within each `emit`, so a chunk is read only when the quads of the last were taken.
  const input = new EventEmitter();
  new Parser({ format, baseIRI: options.base }).parse(input, callbacks);

  function* parse(event: string, chunk?: string) {
    input.emit(event, chunk);
    yield storable(quads.splice(0));
    if (failure) throw failure;
  }
  for await (const chunk of text) {
    // The lexer looks for the end of a long token only each time that its input has doubled.
    options.term(waitingChars / 2);
    waitingChars += chunk.length;
    yield* parse("data", chunk);
  }
  yield* parse("end");
}
