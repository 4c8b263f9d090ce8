// An mbox file (RFC 4155): messages in a row, each under a "From " line.
import { TYPES } from "../media-type/names.js";
import { readEnclosed } from "./enclosed.js";
import type { Reader } from "./reading.js";
import type { TextValue } from "./value.js";

/** A line of a body may begin with "From " too, but has no time in it and no header after it. */
const ENVELOPE = /^From \S+ .{0,100}\d\d:\d\d.{0,100}\r?\n(?=[\w-]+:)/m;

/** A mailbox puts one more ">" before each line of a message that could pass for an envelope. */
const QUOTED = /^>(?=>*From )/gm;

export const messagesOf = (bytes: Buffer): Buffer[] =>
  bytes
    .toString("latin1")
    .split(ENVELOPE)
    .filter((message) => message.trim())
    .map((message) => Buffer.from(message.replace(QUOTED, ""), "latin1"));

export const mailboxReader =
  (read: Reader): Reader =>
  async (bytes, _type, reading) => {
    const messages = messagesOf(bytes);
    // Some programs save a single message with its envelope.
    if (messages.length < 2) return read(messages[0] ?? bytes, TYPES.eml, reading);
    const value: TextValue = { parts: [], metadata: {} };
    for (const [index, message] of messages.entries()) {
      const name = `message ${index + 1}`;
      await readEnclosed(value, { name, place: name }, reading, () => read(message, TYPES.eml, reading));
    }
    return value;
  };
