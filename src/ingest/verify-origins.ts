import { messageOf } from "../errors.js";
import { originState } from "../ledger/archives.js";
import type { Ledger } from "../ledger/ledger.js";
import type { StoredSource } from "../ledger/sources.js";
import { pathOf } from "../rdf/path.js";
import type { ObjectStorage } from "../storage/storage.js";
import type { Finding } from "./api.js";
import { IdSet } from "./id-set.js";
import { isRecordOf, readOrigins, writeOrigins } from "./origins.js";

/** Checks that `rebuild` would find a record of every object that has left the source. Call it with the source's lock. */
export async function verifyOrigins(
  ledger: Ledger,
  source: StoredSource,
  { archiveAt, repair = false }: { archiveAt: (root: string) => ObjectStorage; repair?: boolean },
  signal: AbortSignal,
): Promise<Finding[]> {
  const recordedIn = new Map<string, IdSet | undefined>();
  const lacking = new Map<string, number>();
  const findings: Finding[] = [];

  const readRecords = async (archive: string) => {
    const recorded = new IdSet();
    try {
      for await (const { header, origins } of readOrigins(archive, archiveAt, signal)) {
        for (const { sha256, iri, state } of isRecordOf(source, header) ? origins : []) {
          const object = ledger.objects.byIri({ sourceId: source.id, sha256, iri });
          if (object && (state === "dropped" || state === "present")) recorded.delete(object.id);
          else if (object) recorded.add(object.id);
        }
      }
      return recorded;
    } catch (error) {
      signal.throwIfAborted();
      findings.push({ code: "origins_unreadable", message: messageOf(error), repaired: false });
      return undefined;
    }
  };

  for (const object of ledger.objects.ofSource(source.id)) {
    const [{ archive }, state] = [object, originState(object)];
    if (archive === null || state === "present") continue;
    if (!recordedIn.has(archive)) recordedIn.set(archive, await readRecords(archive));
    if (recordedIn.get(archive)?.has(object.id) !== false) continue;
    lacking.set(archive, (lacking.get(archive) ?? 0) + 1);
    if (repair) ledger.write(() => ledger.archives.queueOrigin(object, state));
  }

  const failure =
    repair &&
    (await writeOrigins(ledger, source, archiveAt, signal).then(
      () => "",
      (error: unknown) => ` ${messageOf(error)}`,
    ));
  signal.throwIfAborted();
  for (const [archive, count] of lacking) {
    const message = `The archive ${pathOf(archive)} has no record of where ${count} of the objects of "${source.name}" came from, so a rebuild would leave them out.${failure || ""}`;
    findings.push({ code: "origins_missing", message, repaired: failure === "" });
  }
  return findings;
}
