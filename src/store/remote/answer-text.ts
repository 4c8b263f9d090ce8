import { finished } from "node:stream/promises";
import { wellFormed } from "../xml-results.js";
import { END_CHARS, endsEarly } from "./cut-short.js";
import type { Endpoint, Reply } from "./endpoint.js";

/**
 * A server's answer as text, in pieces. The first comes once there is more than `holdBytes`, so a smaller answer is one
 * piece or an error. The end is held back until the answer is known to be whole: what came before an error lacks the end
 * of its format, and stops inside a line.
 */
export async function* answerText(
  endpoint: Endpoint,
  { mediaType, body }: Reply,
  holdBytes: number,
): AsyncGenerator<string> {
  const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  let [held, bytes] = ["", 0];
  let json: JsonCheck | undefined;
  for await (const piece of body) {
    held += decoder.decode(piece, { stream: true });
    bytes += piece.length;
    if (bytes <= holdBytes) continue;
    const at = safeCut(held);
    if (at <= 0) continue;
    const text = held.slice(0, at);
    held = held.slice(at);
    if (mediaType.endsWith("json")) json ??= await jsonCheck();
    if (json && !(await json.accepts(text))) throw endpoint.cutShort();
    yield wellFormed(text, mediaType);
  }
  held += decoder.decode();
  const whole = json ? await json.endsWith(held) : !endsEarly(held, mediaType, bytes > holdBytes);
  if (!whole) throw endpoint.cutShort();
  yield wellFormed(held, mediaType);
}

/** Where to part the text: not after a line or a statement, nor inside a surrogate pair or an XML character reference. */
function safeCut(text: string): number {
  let at = text.length - END_CHARS;
  const reference = /&#?\w*$/.exec(text.slice(Math.max(at - 32, 0), Math.max(at, 0)));
  at -= reference?.[0].length ?? 0;
  const floor = at - END_CHARS;
  while (at > floor && /[\s.\ud800-\udbff]/.test(text[at - 1] ?? "")) at--;
  return /[\ud800-\udbff]/.test(text[at - 1] ?? "") ? at - 1 : at;
}

interface JsonCheck {
  accepts(text: string): Promise<boolean>;
  endsWith(text: string): Promise<boolean>;
}

async function jsonCheck(): Promise<JsonCheck> {
  const { default: Verifier } = await import("stream-json/utils/Verifier.js");
  const verifier = new Verifier({ decodeStrings: false });
  const valid = finished(verifier).then(
    () => true,
    () => false,
  );
  return {
    accepts: (text) => new Promise((resolve) => verifier.write(text, (error) => resolve(!error))),
    endsWith: (text) => (verifier.end(text), valid),
  };
}
