import type { FastifyReply } from "fastify";
import { HttpError } from "./http-error.js";

/** Aborted if the client goes away before it has its answer. */
export function clientGone({ raw }: FastifyReply): AbortSignal {
  const controller = new AbortController();
  raw.once("close", () => {
    if (!raw.writableFinished) controller.abort(new HttpError(499, "client_gone", "the client went away"));
  });
  return controller.signal;
}
