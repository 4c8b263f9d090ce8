import { pack, unpack } from "../deflate.js";

export { pack, unpack };

const BATCH_CHARS = 1_000_000;

export const packLines = (lines: readonly string[]): Buffer | null =>
  lines.length ? pack(lines.join("\n")) : null;

export const unpackLines = (data: Buffer | null): string[] => (data ? unpack(data).split("\n") : []);

/** Batches of bounded size, and none that is empty. */
export function* linesInBatches(lines: Iterable<string>): Generator<string[]> {
  let [batch, chars] = [[] as string[], 0];
  for (const line of lines) {
    batch.push(line);
    if ((chars += line.length) < BATCH_CHARS) continue;
    yield batch;
    [batch, chars] = [[], 0];
  }
  if (batch.length > 0) yield batch;
}

/** For a column of JSON or NULL. */
export const toJson = (value: object | undefined): string | null => (value ? JSON.stringify(value) : null);

export const fromJson = <T>(text: string | null): T | undefined =>
  text === null ? undefined : (JSON.parse(text) as T);
