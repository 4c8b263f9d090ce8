import { PermanentError } from "../../errors.js";
import { TYPES } from "../media-type/names.js";
import { attachmentsOf } from "../text/email.js";
import { messagesOf } from "../text/mailbox.js";
import type { Entry } from "./entry.js";
import { MAIL_TYPES } from "./value.js";

/** As deep as the text step reads by default. */
const MAX_DEPTH = 20;

async function partsOf(bytes: Buffer, mediaType: string): ReturnType<typeof attachmentsOf> {
  const messages = mediaType === TYPES.mbox ? messagesOf(bytes) : [];
  if (messages.length < 2) return attachmentsOf(bytes);
  return messages.map((bytes, index) => ({ name: `message ${index + 1}`, mediaType: TYPES.eml, bytes }));
}

/**
 * The attachments of an e-mail or a mailbox. The text step reads an attached message as part of the whole, so such a
 * message is no entry itself, and its attachments are named as that step names them.
 */
export async function* mailEntries(
  bytes: Buffer,
  mediaType: string,
  folders: string[] = [],
): AsyncGenerator<Entry> {
  if (folders.length > MAX_DEPTH)
    throw new PermanentError("over_limit", `the e-mail's attachments nest over ${MAX_DEPTH} deep.`);
  const parts = await partsOf(bytes, mediaType).catch((error: unknown) => {
    // The text step says that a message is damaged.
    if (error instanceof PermanentError) return [];
    throw error;
  });
  for (const part of parts) {
    const names = [...folders, part.name];
    if (MAIL_TYPES.includes(part.mediaType)) yield* mailEntries(part.bytes, part.mediaType, names);
    else
      yield {
        name: names.join("/"),
        size: part.bytes.length,
        mediaType: part.mediaType,
        open: () => [part.bytes],
      };
  }
}
