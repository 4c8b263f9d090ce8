import { isUtf8 } from "node:buffer";
import chardet from "chardet";
import iconv from "iconv-lite";
import { PermanentError, Refusal } from "../../errors.js";

const SAMPLE_BYTES = 64 * 1024;

export function checkEncoding(encoding: string): void {
  if (iconv.encodingExists(encoding)) return;
  throw new Refusal(
    "unknown_encoding",
    `the step's encoding ${JSON.stringify(encoding)} is not known. Use a name such as "windows-1252" or "shift_jis".`,
  );
}

/** A long export may be plain ASCII for its first megabytes, which would tell the detector nothing. */
function sampleOf(bytes: Buffer): Buffer {
  const start = Math.max(0, bytes.findIndex((byte) => byte > 0x7f) - SAMPLE_BYTES / 2);
  return bytes.subarray(start, start + SAMPLE_BYTES);
}

/** `legacy` is the encoding, if known, of a file that is not Unicode. */
export function decode(bytes: Buffer, legacy?: string): string {
  // UTF-16 and UTF-32 start with a BOM or have a NUL in their first character, and may pass for UTF-8.
  const isWide =
    bytes.subarray(0, 2).some((byte) => byte === 0) || bytes.subarray(0, 2).every((byte) => byte >= 0xfe);
  if (isWide) return iconv.decode(bytes, bytes.subarray(0, 4).includes("\0\0") ? "utf32" : "utf16");
  if (isUtf8(bytes)) return iconv.decode(bytes, "utf8");
  const label = legacy && iconv.encodingExists(legacy) ? legacy : (chardet.detect(sampleOf(bytes)) ?? "");
  // Browsers read Latin-1 as windows-1252, and so files that say Latin-1 hold its quotes and dashes.
  const encoding = /^(iso-8859-1|latin1|(us-)?ascii)$/i.test(label) ? "windows-1252" : label;
  if (iconv.encodingExists(encoding)) return iconv.decode(bytes, encoding);
  throw new PermanentError(
    "unknown_encoding",
    "the file's encoding is not known. Set the step's encoding.",
  );
}
