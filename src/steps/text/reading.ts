// What the readers share: their signature, their limits and the ways they fail.
import { toBytes } from "../../config/units.js";
import { PermanentError } from "../../errors.js";
import type { StepContext } from "../../pipeline/define/step.js";
import type { Unread } from "../../pipeline/define/unread.js";
import { TYPES } from "../media-type/names.js";
import type { Limit, TextParams } from "./params.js";
import type { TextValue } from "./value.js";

/** The state of reading one file, its attachments included. */
export interface Reading {
  params: TextParams;
  signal: AbortSignal;
  tempPath?: StepContext["tempPath"];
  unpackedBytes: number;
  attachmentDepth: number;
  /** An unpack step takes out the attachments that are not read here. */
  isUnpacked?: boolean;
  /** Says what is left out. */
  unread: (unread: Unread) => void;
}

export type Reader = (bytes: Buffer, mediaType: string, reading: Reading) => TextValue | Promise<TextValue>;

// A parser's own message may quote the document, so none is passed on, not even as a cause.
export const corrupt = (kind: string) =>
  new PermanentError("corrupt", `the file is damaged, or is not ${kind}. Replace it with a copy that opens.`);

export const encrypted = () =>
  new PermanentError("encrypted", "the file is encrypted. Replace it with a copy that has no password.");

/** A file of these types that cannot be read is only reported: sources that have always held some must still succeed. */
export const isOptional = (mediaType: string): boolean => mediaType === TYPES.xml || mediaType === TYPES.msg;

export const NEEDS_OCR = {
  code: "needs_ocr",
  message: "it is a scan or a picture. Set the text step's ocr to read it.",
};

export function enforce(params: TextParams, limit: Limit, actual: number, excess: string): void {
  const allowed = params[limit];
  if (actual <= (typeof allowed === "string" ? toBytes(allowed) : allowed)) return;
  throw new PermanentError(
    "over_limit",
    `${excess}, over the text step's ${limit} of ${allowed}. Raise it to read this file.`,
  );
}

export function countPages({ params }: Reading, pages: number): void {
  enforce(params, "max_pages", pages, `the file has ${pages} pages`);
}

/** One budget covers a file and all that is attached to it. */
export function countUnpacked(reading: Reading, bytes: number): void {
  reading.unpackedBytes += bytes;
  const { params, unpackedBytes } = reading;
  enforce(params, "max_unpacked_size", unpackedBytes, `the file unpacks to ${unpackedBytes} bytes or more`);
}
