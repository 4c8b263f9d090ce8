import { unzipSync } from "fflate";
import { corrupt, countUnpacked, type Reading } from "./reading.js";

export type Entries = Record<string, Uint8Array>;

function unzip(bytes: Buffer, filter: (entry: { name: string; originalSize: number }) => boolean): Entries {
  try {
    return unzipSync(bytes, { filter });
  } catch {
    throw corrupt("a complete document");
  }
}

/** By the sizes that the directory states, before anything is inflated. No entry is inflated beyond its own. */
export function unpackedSize(bytes: Buffer): number {
  let total = 0;
  unzip(bytes, ({ originalSize }) => {
    total += originalSize;
    return false;
  });
  return total;
}

export const checkUnpackedSize = (bytes: Buffer, reading: Reading): void =>
  countUnpacked(reading, unpackedSize(bytes));

export const entriesOf = (bytes: Buffer, names: Pick<RegExp, "test">): Entries =>
  unzip(bytes, ({ name }) => names.test(name));

export const entryText = (entry: Uint8Array | undefined): string => new TextDecoder().decode(entry);
