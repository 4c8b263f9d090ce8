// Typed calls in both directions between two processes or threads, on birpc.
import type { ChildProcess } from "node:child_process";
import type { EventEmitter } from "node:events";
import type { MessagePort, Worker } from "node:worker_threads";
import { type BirpcReturn, createBirpc } from "birpc";
import { codeOf, messageOf, PermanentError, QuadmillError, Refusal } from "./errors.js";

/** A child process or a worker thread; or, inside one, `process` or `parentPort`. */
export type Endpoint = ChildProcess | NodeJS.Process | Worker | MessagePort;

/** The other side's functions. `remote.name.asEvent(...)` calls one without waiting for a reply. */
export type Remote<Functions extends object> = BirpcReturn<Functions, object>;

interface PackedError {
  name: string;
  message: string;
  stack?: string;
  code?: string;
  cause?: string;
  /** Set only for a QuadmillError. */
  permanent?: boolean;
}

/** The fields of birpc's messages that are read here: the type, the call's id and the error. */
interface Message {
  t: "q" | "s";
  i?: string;
  e?: unknown;
}

/**
 * Serves `local` to the other side, and returns the other side's functions.
 *
 * - A thrown error keeps its message, stack and `code`. One of errors.ts also keeps its class and `permanent`,
 *   and its `cause` if that is text, such as a store's own words.
 * - Calls never time out. Once the other side has ended, pending and later calls reject, and events are dropped.
 * - They reject with what `ended` resolves to. Pass it to say why the other side ended. By default the error
 *   has the code "disconnected".
 */
export function connect<Functions extends object>(
  endpoint: Endpoint,
  local: object = {},
  ended: Promise<Error> = disconnected(endpoint),
): Remote<Functions> {
  const send = senderOf(endpoint);
  let endedWith: Error | undefined;
  const remote = createBirpc<Functions, object>(local, {
    timeout: -1,
    on: (listener) => void (endpoint as EventEmitter).on("message", listener),
    post(message: Message) {
      if (!endedWith) send(message);
      else if (message.t === "q" && message.i) throw endedWith;
    },
    serialize: (message: Message) => (message.e ? { ...message, e: packError(message.e) } : message),
    deserialize: (message: Message) =>
      message.e ? { ...message, e: unpackError(message.e as PackedError) } : message,
    // birpc passes a name when a result could not be sent. Returning true sends the error in its place.
    onGeneralError: (_, name) => name !== undefined,
  });
  void ended.then((error) => {
    endedWith = error;
    void remote.$rejectPendingCalls(({ reject }) => reject(error));
  });
  return remote;
}

function senderOf(endpoint: Endpoint): (message: Message) => void {
  if ("postMessage" in endpoint) return (message) => endpoint.postMessage(message);
  // A process that could not be started has no `send`.
  const send = (endpoint as Partial<ChildProcess>).send?.bind(endpoint);
  // With a callback, sending to a process that has died raises no error. Its end is reported by `ended`.
  return (message) => void send?.(message, () => {});
}

function disconnected(endpoint: Endpoint): Promise<Error> {
  // Each of these comes after the last message. A child process's "exit" may come before it.
  const event = "terminate" in endpoint ? "exit" : endpoint === process ? "disconnect" : "close";
  return new Promise((resolve) => {
    const end = () =>
      resolve(new QuadmillError("disconnected", "The other process ended before it replied."));
    (endpoint as EventEmitter).once(event, end);
  });
}

function packError(error: unknown): PackedError {
  const { name = "Error", stack } = error instanceof Error ? error : ({} as Partial<Error>);
  const packed = { name, message: messageOf(error), stack, code: codeOf(error) };
  if (!(error instanceof QuadmillError)) return packed;
  // A subclass that errors.ts does not have arrives as its nearest ancestor there.
  const base = [Refusal, PermanentError].find((type) => error instanceof type) ?? QuadmillError;
  const cause = typeof error.cause === "string" ? error.cause : undefined;
  return { ...packed, name: base.name, permanent: error.permanent, cause };
}

function unpackError({ name, message, stack, code, permanent, cause }: PackedError): Error {
  if (code === undefined || permanent === undefined)
    return Object.assign(new Error(message), { name, stack }, code && { code });
  const Class = [Refusal, PermanentError].find((type) => type.name === name);
  const error = Class
    ? new Class(code, message, { cause })
    : new QuadmillError(code, message, { cause, permanent });
  return Object.assign(error, { stack });
}
