import { opendir } from "node:fs/promises";

const MAX_NAMES = 250_000;

/**
 * A folder's entries in byte order, as Latin-1 strings of their bytes, with "/" after a subfolder's name.
 * To bound memory, a folder of more than `maxNames` entries is read again for each batch of that many.
 */
export async function* sortedEntries(
  folder: Buffer,
  signal: AbortSignal,
  maxNames = MAX_NAMES,
): AsyncGenerator<string[]> {
  for (let after: string | undefined = ""; after !== undefined;) {
    const names: string[] = [];
    let last: string | undefined;
    const trim = () => {
      names.sort();
      if (names.length <= maxNames) return;
      names.length = maxNames;
      last = names.at(-1);
    };
    const entries = await opendir(folder, { encoding: "buffer" as BufferEncoding, bufferSize: 1024 });
    for await (const entry of entries) {
      signal.throwIfAborted();
      const name = (entry.name as unknown as Buffer).toString("latin1") + (entry.isDirectory() ? "/" : "");
      if (name <= after || (last !== undefined && name > last)) continue;
      if (names.push(name) >= maxNames * 1.5) trim();
    }
    trim();
    // A file that is replaced while its folder is read can be met twice.
    yield names.filter((name, index) => name !== names[index - 1]);
    after = last;
  }
}
