import { hash } from "node:crypto";
import { createRequire } from "node:module";

// The package is CommonJS, and its types describe an ES module.
const canonicalize = createRequire(import.meta.url)("canonicalize") as (value: unknown) => string;

export const sha256 = (data: string | Uint8Array): string => hash("sha256", data);

/** RFC 8785. */
export const canonicalJson = (value: unknown): string => canonicalize(value);

export const hashJson = (value: unknown): string => sha256(canonicalJson(value));
