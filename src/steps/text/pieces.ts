// A text that comes in pieces, so that no one holds all of it.

/** Each call starts again. */
export type Pieces = () => Iterable<string>;

/** The start of the text: enough to pass the test, or all of it. */
export function headOf(pieces: Iterable<string>, isEnough: (head: string) => boolean): string {
  let [head, testedChars] = ["", 0];
  for (const piece of pieces) {
    head += piece;
    // Testing after each piece would take quadratic time.
    if (head.length <= 2 * testedChars) continue;
    if (isEnough(head)) break;
    testedChars = head.length;
  }
  return head;
}

export const joined = (pieces: Iterable<string>): string => [...pieces].join("");

/** With "\n" for every line end. */
export function* withPlainLineEnds(pieces: Iterable<string>): Iterable<string> {
  let afterReturn = false;
  for (const piece of pieces) {
    if (!piece) continue;
    yield (afterReturn && piece.startsWith("\n") ? piece.slice(1) : piece).replace(/\r\n?/g, "\n");
    afterReturn = piece.endsWith("\r");
  }
}

export function* linesIn(pieces: Iterable<string>): Iterable<string> {
  let rest = "";
  for (const piece of withPlainLineEnds(pieces)) {
    const lines = piece.split("\n");
    lines[0] = rest + lines[0];
    rest = lines.pop()!;
    yield* lines;
  }
  yield rest;
}
