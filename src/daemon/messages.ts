// What passes between the daemon and its other processes.
import type { Config } from "../config/schema.js";
import { codeOf, messageOf, QuadmillError, Refusal } from "../errors.js";
import type { Manifest } from "../workspace/manifest.js";
import type { Reports } from "../server/service.js";

export type Order =
  | { type: "open"; config: Omit<Config, "locate"> }
  | { type: "run"; source: string; retry: boolean }
  | { type: "abort"; source: string }
  | { type: "close" };

export type Report =
  | { type: "opened" }
  | { type: "warning"; message: string }
  | { type: "progress"; manifest: Manifest }
  | { type: "finished"; source: string; manifest: Manifest }
  /** With no source, it is the opening that failed. */
  | { type: "failed"; source?: string; error: SentError };

export interface Question {
  config: Omit<Config, "locate">;
  report: keyof Reports;
  argument: unknown;
}

export type Answer = { value: unknown } | { error: SentError };

interface SentError {
  code: string;
  message: string;
  refusal: boolean;
}

export const packError = (error: unknown): SentError => ({
  code: codeOf(error) ?? "internal_error",
  message: messageOf(error),
  refusal: error instanceof Refusal,
});

export const unpackError = ({ code, message, refusal }: SentError): QuadmillError =>
  refusal ? new Refusal(code, message) : new QuadmillError(code, message);
