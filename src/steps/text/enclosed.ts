import { PermanentError } from "../../errors.js";
import { shortName } from "../attachment-name.js";
import type { TextValue } from "./value.js";

/** Adds to `value` the text of a document inside it, or else the reason why that could not be read. */
export async function readEnclosed(
  value: TextValue,
  name: string,
  read: () => TextValue | Promise<TextValue>,
): Promise<void> {
  const within = (part?: string) => shortName(part === undefined ? name : `${name}/${part}`);
  try {
    const { parts, unread = [], needsOcr } = await read();
    for (const part of parts) value.parts.push({ ...part, attachment: within(part.attachment) });
    for (const each of unread) (value.unread ??= []).push({ ...each, attachment: within(each.attachment) });
    if (needsOcr) value.needsOcr = true;
  } catch (error) {
    // Raising a limit reruns only the files that failed. So a limit must fail the whole file, or its text would stay
    // incomplete.
    if (!(error instanceof PermanentError) || error.code === "over_limit") throw error;
    (value.unread ??= []).push({ attachment: within(), code: error.code });
  }
}
