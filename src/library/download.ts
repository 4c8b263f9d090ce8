// A file's bytes, from whichever object or archived copy still has them.
import { Readable } from "node:stream";
import { codeOf, QuadmillError } from "../errors.js";
import type { FileContent } from "../workspace/api.js";
import { objectsWithFile, nameOf } from "../reports/browse.js";
import { knownSources } from "../workspace/choose-source.js";
import { Content, MEMORY_BYTES, type Place } from "../workspace/content.js";
import { archivesOf, inputAt, placesOf } from "../workspace/places.js";
import type { Workspace } from "../workspace/workspace.js";
import { MemberContent } from "./member-content.js";

export async function download(
  workspace: Workspace,
  sha256: string,
  signal: AbortSignal,
): Promise<FileContent> {
  const holders = objectsWithFile(workspace, sha256);
  const [first] = holders;
  const { ledger, spool } = workspace;
  const ways = knownSources(workspace).flatMap(({ settings, stored }) => {
    const ofSource = holders.filter(({ object }) => object.sourceId === stored?.id);
    if (!stored || ofSource.length === 0) return [];
    const input = inputAt(workspace, settings, stored.root);
    const source = { input, archiveAt: archivesOf(workspace, settings) };
    return ofSource.flatMap((holder) =>
      placesOf(ledger, source, holder.object).map((place) => ({ holder, place })),
    );
  });
  if (holders.some(({ size, member }) => member ?? size > MEMORY_BYTES)) await spool.open(signal);

  // One at a time, so that a source that is down does not hide the archive.
  const problems: string[] = [];
  let outage: Error | undefined;
  for (const { holder, place } of distinct(ways)) {
    const whole = new Content(holder.object, [place], spool, signal);
    const content = holder.member
      ? new MemberContent(workspace, holder.object, holder.member, whole, signal)
      : whole;
    try {
      const open = await content.opener();
      content.detach();
      const body = Readable.from(lastChunkLate(open), { objectMode: false });
      body.once("close", () => void content.dispose().catch(() => undefined));
      return { name: nameOf(first), size: first.size, mediaType: first.mediaType, body };
    } catch (error) {
      await content.dispose();
      if (signal.aborted || !(error instanceof QuadmillError)) throw error;
      if (codeOf(error) !== "content_unavailable") outage ??= error;
      problems.push(error.message);
    }
  }
  if (outage) throw new QuadmillError("storage_unavailable", outage.message, { cause: outage });
  const message = problems.slice(0, 5).join(" ") || "It has left its source, and has no archived copy.";
  throw new QuadmillError("content_unavailable", message, { permanent: true });
}

const distinct = <Way extends { place: Place }>(ways: Way[]) =>
  new Map(ways.map((way) => [way.place.storage.root + way.place.key, way])).values();

/**
 * A file too large for the spool is hashed as it is sent. Delaying its last chunk until the hash is checked makes a
 * download of wrong bytes end short.
 */
async function* lastChunkLate(open: () => AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let previous: Buffer | undefined;
  for await (const chunk of open()) {
    if (previous) yield previous;
    previous = chunk;
  }
  if (previous) yield previous;
}
