import { QuadmillError } from "../errors.js";
import { resultRows } from "../store/remote/result-rows.js";
import { csv, csvRows, inWrittenOrder, type Results } from "./results.js";

const unreadable = () => new QuadmillError("store_refused", "The store did not answer with SPARQL results.");

/** JSON results that come in pieces, as CSV. */
export async function* csvStream(pieces: AsyncIterable<string>, sparql: string): AsyncIterable<string> {
  const seen: Partial<Results> = {};
  let head: Results["head"] | undefined;
  let bindings: NonNullable<Results["results"]>["bindings"] = [];
  const errors = { notResults: unreadable, cutShort: unreadable };
  for await (const rows of resultRows(errors, pieces, (found) => (seen.head = found))) {
    bindings = bindings.concat(rows as typeof bindings);
    // JSON allows the head to come last. The rows then wait for it.
    if (!seen.head) continue;
    if (!head) yield csv({ head: (head = inWrittenOrder({ head: seen.head }, sparql).head) });
    yield csvRows({ head, results: { bindings: bindings.splice(0) } });
  }
  if (!head) yield csv(inWrittenOrder({ head: seen.head ?? {}, results: { bindings } }, sparql));
}
