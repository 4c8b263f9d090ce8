// Whether a server keeps text as it was sent. A probe is written under a marker's name, so no export shows it.
import { QuadmillError } from "../../errors.js";
import { nquad, stringTerm } from "../../rdf/statement.js";
import { rdfs } from "../../rdf/vocabulary.js";
import type { Endpoint } from "./endpoint.js";
import { dataOperations } from "./update-text.js";

const TEXT = ` café e\u0301 € 東京 😀 "'<&>\\ \\u0022 \t\r\n `;
const PREDICATE = `<${rdfs("comment")}>`;

/** `subject` is a marker, in angle brackets. */
export interface ProbePlace {
  subject: string;
  graph: string;
}

export const inconsistent = (): QuadmillError =>
  new QuadmillError(
    "store_inconsistent",
    "The store does not show the updates that it accepted. Check that store.query_url and store.update_url " +
      "belong to one dataset, and that no copy of this data folder publishes to it.",
  );

const patternAt = ({ subject, graph }: ProbePlace) => `GRAPH <${graph}> { ${subject} ${PREDICATE} ?text }`;

export const removeProbe = (place: ProbePlace): string => `DELETE WHERE { ${patternAt(place)} }`;

/** Writes the probe and reads it back. It stays until it is removed, or its marker moves. */
export async function keepsText(
  endpoint: Endpoint,
  place: ProbePlace,
  signal: AbortSignal,
  { charset = true } = {},
): Promise<boolean> {
  const insert = dataOperations("INSERT", [
    nquad(`${place.subject} ${PREDICATE} ${stringTerm(TEXT)}`, place.graph),
  ]);
  await endpoint.update([removeProbe(place), ...insert].join(" ;\n"), signal, { charset });
  const [row] = await endpoint.select(`SELECT ?text { ${patternAt(place)} }`, signal);
  if (!row) throw inconsistent();
  return row.text === TEXT;
}

/** Throws if the server changes the probe, which is then removed. */
export async function expectTextKept(
  endpoint: Endpoint,
  place: ProbePlace,
  signal: AbortSignal,
): Promise<void> {
  if (await keepsText(endpoint, place, signal)) return;
  await endpoint.update(removeProbe(place), signal);
  throw new QuadmillError(
    "store_changes_text",
    "The store changed a test text with accents, quotes and line breaks, so nothing is sent to it. " +
      "Set the server, and any proxy before it, to read and write UTF-8.",
  );
}
