// Finds the first mistake in a query, and says how to mend it. Engines list the tokens that they could have taken,
// often from a later line. This only explains: a store decides whether a query is valid. The console's editor runs it
// too, so this folder uses nothing of Node.
import { group } from "./groups.js";
import { query, select } from "./query.js";
import { Reader, Stop } from "./reader.js";

/** Both count from 1, and a column counts characters. */
export interface Place {
  line: number;
  column: number;
}

export interface Mistake extends Place {
  /** Offsets into the text, of what to mark. */
  start: number;
  end: number;
  /** What is wrong, and the cure. It starts in lower case. */
  reason: string;
}

/** No timeout covers this reading, and a longer query was not typed. */
const MAX_CHARS = 200_000;

/** `prefixes` need no declaration. Undefined if it finds nothing, which does not prove the query valid. */
export function findMistake(text: string, prefixes: Iterable<string>): Mistake | undefined {
  if (text.length > MAX_CHARS) return undefined;
  try {
    query(new Reader(text, new Set(prefixes), { group, select }));
    return undefined;
  } catch (error) {
    // Anything else is a stack that overflowed, for which each browser has its own class.
    if (!(error instanceof Stop)) return undefined;
    const { start, end } = error.token;
    const lines = text.slice(0, start).split(/\r\n?|\n/);
    return { line: lines.length, column: [...lines.at(-1)!].length + 1, start, end, reason: error.message };
  }
}

export const mistakeText = ({ line, column, reason }: Mistake): string =>
  `line ${line}, column ${column}: ${reason}`;

/** The place that the message of an "invalid_query" names. A message outlives an error's fields between processes. */
export function placeIn(message: string): Place | undefined {
  const [, line, column] = /line (\d+), column (\d+)/.exec(message) ?? [];
  return line ? { line: Number(line), column: Number(column) } : undefined;
}
