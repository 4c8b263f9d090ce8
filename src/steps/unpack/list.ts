// Reads a container through once, keeping nothing of a member but what identifies it.
import { createHash } from "node:crypto";
import { codeOf, messageOf, PermanentError } from "../../errors.js";
import type { Unread } from "../../pipeline/define/unread.js";
import { shortName } from "../attachment-name.js";
import { mediaTypeOf, SNIFF_BYTES } from "../media-type.js";
import { READABLE_TYPES } from "../text/read.js";
import { entriesOf } from "./entries.js";
import type { Check, Container, Entry } from "./entry.js";
import { type Limits, type ListedMember, overLimit } from "./value.js";

const MAX_NAME_CHARS = 1024;

/** Without the "./" or "/" that a program may put before each name. */
const tidyName = (name: string) =>
  shortName(name.replace(/^(?:\.?\/)+(?=.)/s, "").toWellFormed(), MAX_NAME_CHARS);

async function identify(entry: Entry, name: string): Promise<Omit<ListedMember, "name" | "position">> {
  const hash = createHash("sha256");
  const [first, last] = [[] as Buffer[], [] as Buffer[]];
  let [size, lastSize] = [0, 0];
  for await (const chunk of entry.open()) {
    hash.update(chunk);
    if (size < SNIFF_BYTES) first.push(chunk);
    size += chunk.length;
    last.push(chunk);
    lastSize += chunk.length;
    while (lastSize - last[0]!.length >= SNIFF_BYTES) lastSize -= last.shift()!.length;
  }
  const head = Buffer.concat(first).subarray(0, SNIFF_BYTES);
  const tail = Buffer.concat(last).subarray(-SNIFF_BYTES);
  const mediaType =
    entry.mediaType ?? mediaTypeOf({ name: name.slice(name.lastIndexOf("/") + 1), size, head, tail });
  const hasText = entry.mediaType !== undefined && READABLE_TYPES.includes(mediaType);
  return { sha256: hash.digest("hex"), size, mediaType, ...(hasText && { hasText }) };
}

/** `extension` tells the media type of a gzip file's content. */
export async function listMembers(
  container: Container,
  extension: string,
  limits: Limits,
  unread: (unread: Unread) => void,
): Promise<ListedMember[]> {
  const check: Check = ({ members = 0, bytes = 0 }) => {
    if (members <= limits.members && bytes <= limits.bytes) return;
    const { code, message } = overLimit(members > limits.members ? "members" : "bytes", limits);
    throw new PermanentError(code, message);
  };
  const members: ListedMember[] = [];
  let [position, bytes] = [0, 0];
  for await (const entry of entriesOf(container, check)) {
    check({ members: ++position, bytes: (bytes += entry.size ?? 0) });
    const name = tidyName(entry.name);
    const skip = (problem: Omit<Unread, "part">) => unread({ part: `member ${position}`, name, ...problem });
    try {
      if (entry.problem) skip(entry.problem);
      else members.push({ name, position, ...(await identify(entry, name || extension)) });
    } catch (error) {
      if (codeOf(error) !== "corrupt_member") throw error;
      skip({ code: "corrupt", message: messageOf(error) });
    }
  }
  return members;
}
