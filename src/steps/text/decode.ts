import { isUtf8 } from "node:buffer";
import iconv from "iconv-lite";
import { chardet } from "jschardet";
import { PermanentError, Refusal } from "../../errors.js";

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

/** `legacy` is the encoding, if known, of a file that is not Unicode. */
export function decode(bytes: Buffer, legacy?: string): string {
  // ASCII in UTF-16 is valid UTF-8 too, but has a NUL in its first character.
  if (isUtf8(bytes) && !bytes.subarray(0, 2).includes(0)) return iconv.decode(bytes, "utf8");
  const guess =
    chardet.detect(bytes, { includeEncodings: CANDIDATES, maxBytes: bytes.length }).encoding ?? "";
  const encoding = /^utf/i.test(guess) ? guess.replace(/-sig$/i, "") : (legacy ?? guess);
  if (iconv.encodingExists(encoding)) return iconv.decode(bytes, encoding);
  throw new PermanentError("unknown_encoding", "the file's encoding is not known. Set the step's encoding.");
}
