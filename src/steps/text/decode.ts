import { isAscii, isUtf8 } from "node:buffer";
import iconv from "iconv-lite";
import { chardet } from "jschardet";
import { PermanentError, Refusal } from "../../errors.js";
import type { Bytes } from "../structured/bytes.js";
import type { Pieces } from "./pieces.js";

/** What Windows and spreadsheets save. Each further code page would be one more way to misread a short file. */
const CANDIDATES = [
  ...["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"],
  ...["cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp874", "koi8-r"],
  ...["cp932", "cp949", "gb18030", "big5hkscs", "euc_jis_2004"],
];

export function checkEncoding(encoding: string): void {
  if (iconv.encodingExists(encoding)) return;
  throw new Refusal(
    "unknown_encoding",
    `the step's encoding ${JSON.stringify(encoding)} is not known. Use a name such as "windows-1252" or "shift_jis".`,
  );
}

const PIECE_BYTES = 1 << 16;
/** The encoding of a longer file is guessed from about this much of it. */
const SAMPLE_BYTES = 4 << 20;

/** Each ends at a line's end if it has one, and never within a character of UTF-8. */
function* cut(bytes: Bytes): Iterable<Buffer> {
  for (let start = 0, end; start < bytes.length; start += end) {
    const chunk = bytes.subarray(start, start + PIECE_BYTES);
    end =
      start + chunk.length === bytes.length
        ? chunk.length
        : chunk.lastIndexOf("\n") + 1 || chunk.findLastIndex((byte) => byte >> 6 !== 0b10);
    if (end <= 0) end = chunk.length;
    yield chunk.subarray(0, end);
  }
}

/** What tells the encoding. Undefined if it is UTF-8. */
function sampleOf(bytes: Bytes): Buffer | undefined {
  // ASCII in UTF-16 is valid UTF-8 too, but has a NUL in its first character.
  const isWide = bytes.subarray(0, 2).includes(0);
  const telling = [];
  let [isValid, size] = [!isWide, 0];
  for (const piece of cut(bytes)) {
    if (isAscii(piece)) continue;
    const isFirstInvalid = isValid && !isUtf8(piece);
    if (isFirstInvalid) isValid = false;
    if (isFirstInvalid || (size += piece.length) <= SAMPLE_BYTES) telling.push(piece);
    else if (!isValid) break;
  }
  if (isValid) return undefined;
  const head = bytes.subarray(0, SAMPLE_BYTES);
  // Pieces of UTF-16 can't be joined, since a line's end is half a character.
  const isInOrder =
    bytes.length <= SAMPLE_BYTES || head.includes(0) || [0xfeff, 0xfffe].includes(head.readUInt16BE());
  if (isInOrder) return head;
  const lines = Buffer.concat(telling)
    .toString("latin1")
    .split(/(?<=\n)/);
  return Buffer.from(lines.filter((line) => /[\x80-\xff]/.test(line)).join(""), "latin1");
}

function encodingOf(bytes: Bytes, legacy: string | undefined): string {
  const sample = sampleOf(bytes);
  if (!sample) return "utf8";
  const guess =
    chardet.detect(sample, { includeEncodings: CANDIDATES, maxBytes: sample.length }).encoding ?? "";
  const encoding = /^utf/i.test(guess) ? guess.replace(/-sig$/i, "") : (legacy ?? guess);
  if (iconv.encodingExists(encoding)) return encoding;
  throw new PermanentError("unknown_encoding", "the file's encoding is not known. Set the step's encoding.");
}

/** `legacy` is the encoding, if known, of a file that is not Unicode. */
export const decode = (bytes: Buffer, legacy?: string): string =>
  iconv.decode(bytes, encodingOf(bytes, legacy));

/** The same text as `decode` gives. */
export function decodeInPieces(bytes: Bytes, legacy?: string): Pieces {
  const encoding = encodingOf(bytes, legacy);
  return function* () {
    const decoder = iconv.getDecoder(encoding);
    for (const piece of cut(bytes)) yield decoder.write(piece);
    yield decoder.end() ?? "";
  };
}
