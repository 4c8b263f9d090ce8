// What a run and its workers say to each other. Jobs go through BullMQ, and all else through publish and subscribe,
// which leaves nothing behind in Redis. Any message may be lost or come twice: only the run knows what is owed.
import { readFileSync } from "node:fs";
import { codeOf, messageOf, QuadmillError } from "../errors.js";
import type { CompiledPipeline } from "../pipeline/compile/compiled.js";
import { hashJson } from "../pipeline/hash.js";
import type { Asked } from "./asking.js";
import type { Parcel } from "./parcels.js";

export const PREFIX = "quadmill";
/** How often each side speaks while a job is open. */
export const TICK_MS = 1000;
/** A worker that is silent for this long has lost its jobs. Steps run in children, so they cannot hold it up. */
export const LOCK_MS = 10_000;
/** The channel that all workers hear. Each run and each worker also has its own, named by its id. */
export const EVERY_WORKER = "workers";

const { version: RELEASE } = JSON.parse(
  readFileSync(new URL("../../package.json", import.meta.url), "utf8"),
) as { version: string };

/** Equal for two processes that would give the same results, and fail at the same limits. */
export interface Identity {
  release: string;
  pipeline: string;
  id: string;
  configId: string;
  /** A hash of the plug-ins' text. `id` has only the version of one that declares its own. */
  code: string;
}

export function identityOf({ name, id, configId, nodes }: CompiledPipeline): Identity {
  const texts = nodes.flatMap(({ code }) =>
    "module" in code ? Object.values(code.module.sources ?? {}) : [],
  );
  return { release: RELEASE, pipeline: name, id, configId, code: hashJson(texts.sort()) };
}

export const keyOf = (identity: Identity): string => hashJson(identity).slice(0, 32);

/** Reads and copies mostly wait, so they do not queue behind steps. */
export const LANES = ["storage", "steps"] as const;
export type Lane = (typeof LANES)[number];

/** Each identity has queues of its own, so a worker that differs can neither take a job nor hold one up. */
export const queueName = (identity: Identity, lane: Lane): string => `${lane}-${keyOf(identity)}`;

/** A storage, and which of the worker's own S3 settings open it. */
export interface Address {
  root: string;
  /** The source whose `s3` or `output_s3` is meant. Left out for the top-level `s3`. */
  source?: { name: string; side: "input" | "output" };
}

export interface JobData {
  run: string;
  /** Where its parcels are. */
  transfer: Address;
  request: Parcel;
}

export interface PackedError {
  code: string;
  message: string;
  permanent: boolean;
}

export function packError(error: unknown): PackedError {
  const permanent = error instanceof QuadmillError && error.permanent;
  return { code: codeOf(error) ?? "unexpected", message: messageOf(error), permanent };
}

export const unpackError = ({ code, message, permanent }: PackedError): QuadmillError =>
  new QuadmillError(code, message, { permanent });

/** One worker's try at a job. Only the latest counts. */
export interface Take {
  job: string;
  take: string;
}

export type ToWorkers =
  | { type: "roll_call"; run: string; identity: Identity }
  | { type: "cancel"; take: string }
  | { type: "answer"; take: string; number: number; answer: Parcel };

export type ToRun =
  /** The answer to a roll call. */
  { type: "present"; worker: string; refusal?: string } | (Take & Progress);

export type Progress =
  | { type: "took"; channel: string }
  | { type: "holding" }
  | { type: "ask"; asked: Asked }
  | { type: "done"; reply: Parcel }
  | { type: "failed"; error: PackedError };
