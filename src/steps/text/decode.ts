import { isUtf8 } from "node:buffer";
import chardet from "chardet";
import iconv from "iconv-lite";
import { PermanentError, Refusal } from "../../errors.js";

const SAMPLE_BYTES = 256 * 1024;

export function checkEncoding(encoding: string): void {
  if (iconv.encodingExists(encoding)) return;
  throw new Refusal(
    "unknown_encoding",
    `the text step's encoding ${JSON.stringify(encoding)} is not known. Use a name such as "windows-1252" or "shift_jis".`,
  );
}

const hasBom = (bytes: Buffer) => /^(\xff\xfe|\xfe\xff|\0\0\xfe\xff)/.test(bytes.toString("latin1", 0, 4));

/** `legacy` is the encoding, if known, of a file that is neither valid UTF-8 nor marked by a BOM. */
export function decode(bytes: Buffer, legacy?: string): string {
  const stated = legacy && !hasBom(bytes) && iconv.encodingExists(legacy) ? legacy : undefined;
  // UTF-16 without a BOM passes for UTF-8.
  const isWide = bytes.subarray(0, 2).includes(0);
  if (isUtf8(bytes) && !isWide) return iconv.decode(bytes, "utf8");
  const encoding: string | null =
    stated ?? (isWide && !hasBom(bytes) ? "utf16" : chardet.detect(bytes.subarray(0, SAMPLE_BYTES)));
  if (encoding && iconv.encodingExists(encoding)) return iconv.decode(bytes, encoding);
  throw new PermanentError(
    "unknown_encoding",
    "the file's encoding is not known. Set the text step's encoding.",
  );
}
