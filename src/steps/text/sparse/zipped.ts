import { zipSync } from "fflate";
import { entriesOf } from "../zip.js";

/**
 * The package with some of its XML parts changed, or the same bytes if `change` returns nothing for each.
 * It gets one character for each byte, which keeps any text as it was.
 */
export function withChangedParts(
  bytes: Buffer,
  names: RegExp,
  change: (xml: string) => string | undefined,
): Uint8Array {
  const changed = Object.entries(entriesOf(bytes, names)).flatMap(([name, part]) => {
    const xml = change(Buffer.from(part.buffer, part.byteOffset, part.length).toString("latin1"));
    return xml === undefined ? [] : [[name, Buffer.from(xml, "latin1")] as const];
  });
  if (changed.length === 0) return bytes;
  const entries = { ...entriesOf(bytes, /[^/]$/), ...Object.fromEntries(changed) };
  return zipSync(entries, { level: 0, mtime: "2000-01-02" });
}
