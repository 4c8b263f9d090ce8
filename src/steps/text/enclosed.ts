import { PermanentError } from "../../errors.js";
import { shortName } from "../attachment-name.js";
import type { Reading } from "./reading.js";
import type { TextValue } from "./value.js";

interface Enclosed {
  name: string;
  /** Such as "attachment 2". */
  place: string;
  /** Not even a limit that it exceeds fails the file. */
  isOptional?: boolean;
}

/** Adds to `value` the text of a document inside it, or else the reason why that could not be read. */
export async function readEnclosed(
  value: TextValue,
  { name, place, isOptional }: Enclosed,
  reading: Reading,
  read: () => TextValue | Promise<TextValue>,
): Promise<void> {
  const within = (part?: string) => shortName(part === undefined ? name : `${name}/${part}`);
  const outer = { unread: reading.unread, attachmentDepth: reading.attachmentDepth };
  reading.unread = ({ part, ...why }) =>
    outer.unread({
      ...why,
      part: part ? `${place}, ${part}` : place,
      name: name === place ? why.name : within(why.name),
    });
  try {
    const { parts, unread = [], needsOcr } = await read();
    for (const part of parts) value.parts.push({ ...part, attachment: within(part.attachment) });
    for (const each of unread) (value.unread ??= []).push({ ...each, attachment: within(each.attachment) });
    if (needsOcr) value.needsOcr = true;
  } catch (error) {
    if (!(error instanceof PermanentError) || (error.code === "over_limit" && !isOptional)) throw error;
    (value.unread ??= []).push({ attachment: within(), code: error.code });
    reading.unread({ code: error.code, message: error.message });
  } finally {
    Object.assign(reading, outer);
  }
}
