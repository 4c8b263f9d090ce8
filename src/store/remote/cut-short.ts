// A server that stops early has often sent status 200 already. These are the ways in which it then shows.

/** Virtuoso says so only in a header. Gives the limit that it met. */
export function limitMet(headers: Headers): string | undefined {
  if (headers.has("x-sparql-maxrows")) return "its limit on rows (Virtuoso's ResultSetMaxRows)";
  if (headers.get("x-sql-state") === "S1TAT") return "its limit on time (Virtuoso's MaxQueryExecutionTime)";
  return undefined;
}

/** Fuseki's notice, or the last line of a Java stack trace. No value can end a result like this: it would be quoted. */
const ERROR_AT_END =
  /(?:## +\*+ +Incomplete results +\*+ +##|\n\tat [\w.$/<>]+\((?:\w+\.java:\d+|Unknown Source)\)|\n\t\.\.\. \d+ more)$/;

/** How much of an answer's end shows whether it is whole. */
export const END_CHARS = 1000;

/**
 * Whether an answer stops before its format's end, or ends in an error message. With `long`, `text` may be just the end
 * of it, unless it is JSON.
 */
export function endsEarly(text: string, mediaType: string, long = false): boolean {
  const end = text.slice(-END_CHARS).trimEnd();
  if (mediaType === "application/rdf+xml") return !/(?:<\/(?:\w+:)?RDF>|<(?:\w+:)?RDF\b[^<>]*\/>)$/.test(end);
  if (mediaType === "application/sparql-results+xml") return !/<\/(?:\w+:)?sparql>$/.test(end);
  if (!mediaType.endsWith("json")) return ERROR_AT_END.test(end) || endsInsideLine(text, mediaType, long);
  try {
    JSON.parse(text);
    return false;
  } catch {
    return true;
  }
}

/** At its time limit, RDF4J just stops writing. A table of one line is the answer to an ASK. */
function endsInsideLine(text: string, mediaType: string, long: boolean): boolean {
  if (text === "" || text.endsWith("\n")) return false;
  if (/^text\/(?:csv|tab-separated-values)$/.test(mediaType)) return long || text.includes("\n");
  return /\/(?:turtle|n-triples|n-quads)$/.test(mediaType) && !text.trimEnd().endsWith(".");
}
