// The records under <archive>/.quadmill/origins/. With the copies, they let `rebuild` bring back the objects that
// the source no longer holds. Each is JSON Lines: a header, then origins. Their names sort in the order written.
import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { z } from "zod";
import { codeOf, QuadmillError, Refusal } from "../errors.js";
import type { Origin } from "../ledger/archives.js";
import type { Ledger } from "../ledger/ledger.js";
import type { StoredSource } from "../ledger/sources.js";
import { iriProblem } from "../rdf/iri-check.js";
import { pathOf } from "../rdf/path.js";
import { isS3, rootOf } from "../storage/location.js";
import type { ObjectStorage } from "../storage/storage.js";
import { pathOfPlace } from "./content.js";

const FOLDER = ".quadmill/origins/";

const headerSchema = z.object({
  format: z.literal(1),
  source: z.string(),
  root: z.string(),
  only: z.string().nullable(),
  graph: z.string(),
});

const originSchema = z.object({
  state: z.enum(["present", "deleting", "consumed", "gone", "dropped"]),
  iri: z.string().refine((iri) => iriProblem(iri) === undefined),
  key: z.string().min(1),
  sha256: z.string().regex(/^[0-9a-f]{64}$/),
  size: z.int().nonnegative(),
  media_type: z.string(),
  modified_ms: z.int(),
  version: z.string(),
  metadata: z.record(z.string(), z.string()),
  copy: z.string().min(1),
}) satisfies z.ZodType<Origin>;

export interface OriginRecord {
  writtenMs: number;
  header: z.infer<typeof headerSchema>;
  origins: Origin[];
}

/** Several sources may share an archive, and a source may have been renamed or moved. */
export function isRecordOf(
  { name, root, only, settings }: StoredSource,
  header: OriginRecord["header"],
): boolean {
  return (
    header.source === name ||
    (header.root === root && header.only === only && header.graph === settings.graph_name)
  );
}

/** Writes what the ledger owes to the source's archives. Writing one twice does no harm. */
export async function writeOrigins(
  ledger: Ledger,
  source: Pick<StoredSource, "id" | "name" | "root" | "only" | "settings">,
  archiveAt: (root: string) => ObjectStorage,
  signal: AbortSignal,
): Promise<void> {
  const { id, name, root, only, settings } = source;
  const header = JSON.stringify({ format: 1, source: name, root, only, graph: settings.graph_name });
  for (const archive of ledger.archives.archivesOwed(id)) {
    for (let waiting; (waiting = ledger.archives.waitingOrigins(id, archive)).length > 0;) {
      const body = Buffer.from([header, ...waiting.map(({ origin }) => origin), ""].join("\n"));
      const key = `${FOLDER}${String(ledger.archives.nextRecordMs(id)).padStart(14, "0")}-${randomBytes(8).toString("hex")}.jsonl`;
      let lastId = waiting.at(-1)!.id;
      try {
        await archiveAt(archive).write(
          key,
          body.length,
          () => Readable.from([body], { objectMode: false }),
          signal,
        );
      } catch (error) {
        // An archive that was given up, or removed, must not hold its source up for ever.
        const inUse = settings.output_path !== undefined && rootOf(settings.output_path) === archive;
        const needed =
          (inUse && codeOf(error) !== "bucket_not_found") || ledger.archives.holdsFor(id, archive);
        if (needed || signal.aborted) throw error;
        lastId = Number.MAX_SAFE_INTEGER;
      }
      ledger.archives.originsWritten(id, archive, lastId);
    }
  }
}

/** An unmounted archive would be made anew on the disk below it, and the only copies would go there. */
export function refuseLostArchive({ archives }: Ledger, sourceId: number, root: string): void {
  if (isS3(root) || existsSync(pathOf(root + FOLDER))) return;
  if (archives.archivesOwed(sourceId).includes(root) || !archives.holdsFor(sourceId, root, "consumed"))
    return;
  throw new Refusal(
    "archive_missing",
    `The archive ${pathOf(root)} lacks the records of what was consumed into it, so nothing more is deleted. Is its disk mounted? If they are lost, run "quadmill verify --repair".`,
  );
}

/** An archive's records, oldest first. */
export async function* readOrigins(
  archiveRoot: string,
  archiveAt: (root: string) => ObjectStorage,
  signal: AbortSignal,
): AsyncGenerator<OriginRecord> {
  const storage = archiveAt(archiveRoot + FOLDER);
  const keys: string[] = [];
  for await (const page of storage.list(
    { recursive: false, include: ["*.jsonl"], exclude: [], without: [] },
    signal,
  )) {
    keys.push(...page.map(({ key }) => key));
  }
  for (const key of keys.sort()) {
    const lines = (await storage.read(key, ({ body }) => text(Readable.from(body)), signal))
      ?.trimEnd()
      .split("\n");
    try {
      const [header, ...origins] = (lines ?? []).map((line) => JSON.parse(line) as unknown);
      yield {
        writtenMs: parseInt(key),
        header: headerSchema.parse(header),
        origins: z.array(originSchema).parse(origins),
      };
    } catch (cause) {
      const advice =
        "It is damaged, or from a newer Quadmill. Restore it, or move it away to rebuild without its objects.";
      throw new QuadmillError(
        "bad_record",
        `Cannot read the record ${pathOfPlace({ storage, key })}. ${advice}`,
        { cause },
      );
    }
  }
}
