import { deflateRawSync, inflateRawSync } from "node:zlib";

export const pack = (text: string): Buffer => deflateRawSync(text, { level: 1 });

export const unpack = (data: Buffer): string => inflateRawSync(data).toString();

export const packLines = (lines: readonly string[]): Buffer | null =>
  lines.length ? pack(lines.join("\n")) : null;

export const unpackLines = (data: Buffer | null): string[] => (data ? unpack(data).split("\n") : []);

/** For a column of JSON or NULL. */
export const toJson = (value: object | undefined): string | null => (value ? JSON.stringify(value) : null);

export const fromJson = <T>(text: string | null): T | undefined =>
  text === null ? undefined : (JSON.parse(text) as T);
