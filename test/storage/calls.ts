import { createHash } from "node:crypto";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import type { Expected, Listed, ObjectStorage, Scope } from "../../src/storage/storage.js";

export const signal = new AbortController().signal;

export const scopeOf = (scope: Partial<Scope> = {}): Scope => ({
  recursive: true,
  include: [],
  exclude: [],
  without: [],
  ...scope,
});

export const sha256 = (content: string | Buffer) => createHash("sha256").update(content).digest("hex");

/** `into` keeps what was yielded before a listing threw. */
export async function listAll(storage: ObjectStorage, scope: Partial<Scope> = {}, into: Listed[] = []) {
  for await (const page of storage.list(scopeOf(scope), signal)) into.push(...page);
  return into;
}

export const keysOf = async (storage: ObjectStorage, scope: Partial<Scope> = {}) =>
  (await listAll(storage, scope)).map(({ key }) => key);

export const bytesOf = (storage: ObjectStorage, key: string) =>
  storage.read(key, ({ body }) => buffer(body), signal);

export const textOf = async (storage: ObjectStorage, key: string) =>
  (await bytesOf(storage, key))?.toString();

export function write(storage: ObjectStorage, key: string, content: string | Buffer) {
  const bytes = Buffer.from(content);
  return storage.write(key, bytes.length, () => Readable.from([bytes]), signal);
}

/** Reads an object as a run does before it deletes. */
export async function expectedOf(storage: ObjectStorage, key: string): Promise<Expected> {
  const read = async ({ version, body }) => ({ key, version, sha256: sha256(await buffer(body)) });
  return (await storage.read(key, read, signal))!;
}
