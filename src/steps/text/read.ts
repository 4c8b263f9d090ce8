// Chooses a reader by media type, and loads it only then.
import { PermanentError } from "../../errors.js";
import { ROW_TYPE } from "../../row-type.js";
import { IMAGE_TYPES, OLE, OLE_TYPES, TYPES, ZIPPED_TYPES } from "../media-type/names.js";
import type { Bytes } from "../structured/bytes.js";
import type { Reader, Reading } from "./reading.js";
import { tidyMetadata, tidyText } from "./tidy.js";
import type { TextValue } from "./value.js";

const READERS: [types: readonly string[], load: () => Promise<Reader>][] = [
  [[TYPES.txt], async () => (await import("./plain.js")).readPlain],
  [[TYPES.md], async () => (await import("./markdown.js")).readMarkdown],
  [[TYPES.csv, TYPES.tsv], async () => (await import("./csv.js")).readCsv],
  [[TYPES.html], async () => (await import("./html.js")).readHtml],
  [[TYPES.xml], async () => (await import("./xml.js")).readXml],
  [[TYPES.eml, TYPES.msg], async () => (await import("./email.js")).emailReader(read, READABLE_TYPES)],
  [[TYPES.mbox], async () => (await import("./mailbox.js")).mailboxReader(read)],
  [[ROW_TYPE], async () => (await import("./row.js")).readRow],
  [[TYPES.pdf], async () => (await import("./pdf.js")).readPdf],
  [[...ZIPPED_TYPES, ...OLE_TYPES, OLE, TYPES.rtf], async () => (await import("./office.js")).readOffice],
  [IMAGE_TYPES, async () => (await import("./ocr.js")).readImage],
];

/** Even a module that is loaded takes longer to import than a small file takes to read. */
const loaded = new Map<string, Reader>();

export const READABLE_TYPES: readonly string[] = READERS.flatMap(([types]) => types);

export async function read(bytes: Buffer, mediaType: string, reading: Reading): Promise<TextValue> {
  const load = READERS.find(([types]) => types.includes(mediaType))?.[1];
  if (!load) return { parts: [], metadata: {} };
  if (bytes.length === 0 && !mediaType.startsWith("text/")) {
    throw new PermanentError("empty", "the file is empty (0 bytes). Replace it with a complete copy.");
  }
  if (!loaded.has(mediaType)) loaded.set(mediaType, await load());
  const reader = loaded.get(mediaType)!;
  return tidied(await reader(bytes, mediaType, reading));
}

/** A file of these types need not be in memory. */
export const TYPES_IN_PIECES: readonly string[] = [TYPES.html, TYPES.csv, TYPES.tsv];

export async function readInPieces(bytes: Bytes, mediaType: string, reading: Reading): Promise<TextValue> {
  const reader =
    mediaType === TYPES.html ? (await import("./html.js")).readHtml : (await import("./csv.js")).readCsv;
  return tidied(await reader(bytes, mediaType, reading));
}

function tidied(value: TextValue): TextValue {
  return {
    ...value,
    parts: value.parts.map((part) => ({ ...part, text: tidyText(part.text) })).filter(({ text }) => text),
    metadata: tidyMetadata(value.metadata),
  };
}
