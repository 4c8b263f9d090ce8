import { on } from "node:events";
import { Readable } from "node:stream";
import { Parser } from "tar/parse";
import type { ReadEntry } from "tar/read-entry";
import { PermanentError } from "../../errors.js";
import { damaged, type Entry, isFinderData, LINK } from "./entry.js";

const SPARSE = { code: "unsupported", message: "it is a sparse file, or of a kind that is not known." };

const NO_END = {
  code: "cut_short",
  message: "the file stops here with no end mark, so more may be missing.",
};

function problemOf({ type, path, ignore }: ReadEntry): Entry["problem"] {
  // In the pax format, GNU tar stores a sparse file as an ordinary one that begins with a map of its holes.
  if (ignore || /(?:^|\/)GNUSparseFile\.\d+\//.test(path)) return SPARSE;
  return /^(?:Old|Contiguous)?File$/.test(type) ? undefined : LINK;
}

export async function* tarEntries(bytes: AsyncIterable<Buffer>): AsyncGenerator<Entry> {
  const source = Readable.from(bytes, { objectMode: false });
  const parser = new Parser({ strict: true, zstd: false });
  const found = on(parser, "found", { close: ["end"] }) as AsyncIterable<[ReadEntry]>;
  for (const event of ["entry", "ignoredEntry"]) parser.on(event, (entry) => parser.emit("found", entry));

  let hasEnd = false;
  parser.on("nullBlock", () => (hasEnd = true));

  // The parser tells no entry that its bytes will never come.
  let current: ReadEntry | undefined;
  let failure: Error | undefined;
  parser.on("error", (error) => {
    failure ??= error instanceof PermanentError ? error : damaged("a TAR file");
    current?.destroy();
  });
  source.on("error", (error) => parser.emit("error", error)).pipe(parser);

  async function* bytesOf(entry: ReadEntry): AsyncGenerator<Buffer> {
    try {
      if (!failure) yield* entry;
    } catch (error) {
      throw failure ?? error;
    }
    if (failure) throw failure;
  }

  try {
    for await ([current] of found) {
      if (failure) break;
      const entry = current;
      const { path: name, size, type } = entry;
      if (type !== "Directory" && type !== "GNUDumpDir" && !isFinderData(name))
        yield { name, size, problem: problemOf(entry), open: () => bytesOf(entry) };
      entry.resume();
    }
  } catch (error) {
    throw failure ?? error;
  } finally {
    source.destroy();
  }
  if (failure) throw failure;
  if (!hasEnd) yield { name: "", problem: NO_END, open: () => [] };
}
