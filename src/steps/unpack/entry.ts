import { PermanentError } from "../../errors.js";
import type { Unread } from "../../pipeline/define/unread.js";

export interface Container {
  mediaType: string;
  content: Uint8Array | { path: string };
}

/** One thing in a container. Its name is only ever text: nothing is written under it. */
export interface Entry {
  /** Empty for the content of a gzip file, which is named after that file. */
  name: string;
  /** The size that the container states, if it states one. */
  size?: number;
  /** The media type that an e-mail gives it. */
  mediaType?: string;
  /** Why it cannot be opened. */
  problem?: Omit<Unread, "part">;
  /** Only until the next entry is asked for. If it throws `damagedEntry`, the other entries can still be read. */
  open(): AsyncIterable<Buffer> | Iterable<Buffer>;
}

/** Throws if that many members or bytes are too many. A reader calls it with what it knows ahead of its entries. */
export type Check = (amount: { members?: number; bytes?: number }) => void;

// A library's own message may quote a name, so none is passed on.
export const damaged = (kind: string) =>
  new PermanentError("corrupt", `the file is damaged, or is not ${kind}. Replace it with a copy that opens.`);

export const damagedEntry = () => new PermanentError("corrupt_member", "it is damaged.");

export const LINK = { code: "link", message: "it is a link or a device, and has no content of its own." };

/** What macOS adds to an archive of a folder. */
export const isFinderData = (name: string): boolean => /(?:^|\/)(?:\.DS_Store|\._[^/]*)$/.test(name);
