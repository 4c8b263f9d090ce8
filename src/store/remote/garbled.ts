// Earlier versions named no charset, so some servers stored each byte of UTF-8 as a character: "café" as "cafÃ©".
import { codeOf } from "../../errors.js";
import type { Position } from "../../ledger/graph/graph-view.js";
import { openView } from "../../ledger/graph/open-view.js";
import { iriProblem } from "../../rdf/iri-check.js";
import { Snapshot } from "../snapshot.js";
import type { Endpoint } from "./endpoint.js";
import { dataOperations, inRequests } from "./update-text.js";

const notAscii = (line: string) => Buffer.byteLength(line) > line.length;
const garble = (line: string) => Buffer.from(line).toString("latin1");

/** Garbling can put a control character into an IRI. */
const hasValidIris = (line: string) =>
  (line.replace(/"[^]*"/, "").match(/(?<=<)[^>]*/g) ?? []).every((iri) => !iriProblem(iri));

/**
 * Deletes the garbled form of each quad that the store may have got, and sends the right form of those that are still
 * asserted. `positions` are the marker's. Safe to repeat.
 */
export async function mendGarbled(
  { endpoint, dataDir, maxRequestBytes }: { endpoint: Endpoint; dataDir: string; maxRequestBytes: number },
  positions: Position[],
  signal: AbortSignal,
): Promise<void> {
  const send = async (verb: "DELETE" | "INSERT", lines: Iterable<string>) => {
    for (const batch of inRequests(lines, maxRequestBytes))
      await endpoint.update(dataOperations(verb, batch).join(" ;\n"), signal);
  };
  const view = openView(dataDir);
  const snapshot = new Snapshot(view);
  try {
    const oldest = positions.find((position) => view.changesAfter(position));
    const retracted = await snapshot.copy(function* () {
      for (const { removed } of (oldest && view.changesAfter(oldest)) ?? []) yield removed.filter(notAscii);
    }, signal);
    const asserted = await snapshot.copy(function* () {
      for (const lines of view.quads()) yield lines.filter(notAscii);
    }, signal);
    snapshot.thaw();

    const garbled = (valid: boolean) =>
      linesOf([retracted, asserted], (lines) =>
        lines.map(garble).filter((line) => hasValidIris(line) === valid),
      );
    // All deletions come first, since one quad's garbled form may be another's right form.
    await send("DELETE", garbled(true));
    // Blazegraph stores an invalid IRI. A server that refuses to delete one, as RDF4J does, never stored it.
    for (const line of garbled(false)) {
      await send("DELETE", [line]).catch((error: unknown) => {
        if (codeOf(error) !== "store_refused") throw error;
      });
    }
    await send("INSERT", linesOf([asserted]));
  } finally {
    snapshot.close();
    view.close();
  }
}

function* linesOf(copies: Iterable<string[]>[], change = (lines: string[]) => lines): Iterable<string> {
  for (const copy of copies) for (const lines of copy) yield* change(lines);
}
