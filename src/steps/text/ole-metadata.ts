// The SummaryInformation property set of a DOC, XLS or PPT file ([MS-OLEPS] 2.20, 2.25.1).
import CFB from "cfb";
import iconv from "iconv-lite";
import { isoDate } from "./dates.js";
import { authorList, keywordList } from "./tidy.js";
import type { DocumentMetadata } from "./value.js";

const ID = {
  codePage: 1,
  title: 2,
  subject: 3,
  author: 4,
  keywords: 5,
  comments: 6,
  created: 12,
  saved: 13,
  pages: 14,
};
const VT = { i2: 2, i4: 3, string: 30, wideString: 31, fileTime: 64 };
const CODE_PAGES: Record<number, string> = { 1200: "utf16le", 10000: "macintosh", 65001: "utf8" };
const FILETIME_EPOCH_MS = Date.UTC(1601, 0, 1);

export function oleMetadata(bytes: Buffer): DocumentMetadata {
  const stream = CFB.find(CFB.parse(bytes), "/\x05SummaryInformation");
  if (!stream) return {};
  const content = Buffer.from(stream.content);
  const set = content.subarray(content.readUInt32LE(44));
  const offsets = new Map<number, number>();
  for (let index = 0; index < set.readUInt32LE(4); index++) {
    offsets.set(set.readUInt32LE(8 + 8 * index), set.readUInt32LE(12 + 8 * index));
  }
  const value = (id: number, type: number) => {
    const at = offsets.get(id);
    return at !== undefined && set.readUInt16LE(at) === type ? set.subarray(at + 4) : undefined;
  };

  const codePage = value(ID.codePage, VT.i2)?.readUInt16LE() ?? 1252;
  const text = (id: number) => {
    const wide = value(id, VT.wideString);
    const field = wide ?? value(id, VT.string);
    if (!field) return undefined;
    const characters = field.subarray(4, 4 + field.readUInt32LE() * (wide ? 2 : 1));
    return iconv
      .decode(characters, wide ? "utf16le" : (CODE_PAGES[codePage] ?? `cp${codePage}`))
      .split("\0", 1)[0];
  };
  const date = (id: number) => {
    const ticks = value(id, VT.fileTime)?.readBigUInt64LE();
    return ticks ? isoDate(new Date(FILETIME_EPOCH_MS + Number(ticks / 10_000n)).toJSON()) : undefined;
  };
  return {
    title: text(ID.title),
    creators: authorList(text(ID.author)),
    description: text(ID.comments),
    subjects: [text(ID.subject) ?? "", ...keywordList(text(ID.keywords))],
    created: date(ID.created),
    modified: date(ID.saved),
    pageCount: value(ID.pages, VT.i4)?.readInt32LE(),
  };
}
