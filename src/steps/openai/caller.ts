// Requests within the limits of the whole run.
import { z } from "zod";
import { QuadmillError } from "../../errors.js";
import type { Ask, Question } from "../../pipeline/define/questions.js";
import type { Server } from "./params.js";
import { Busy, post, type Request, Unusable } from "./request.js";

/** With no Retry-After, the waits in between add up to a minute, which is the window of most limits. */
const MAX_TRIES = 7;
/** A longer wait is left to a later run, since waiting keeps the source locked and the pool's processes busy. */
const MAX_WAIT_MS = 300_000;

const tokens = z.number().int().nonnegative().optional().catch(undefined);
const metered = z.object({ usage: z.object({ prompt_tokens: tokens, completion_tokens: tokens }) });

export type Call = (request: Request) => Promise<unknown>;

type Release = Omit<Extract<Question, { kind: "release" }>, "kind" | "ticket">;

export async function caller(server: Server, ask: Ask, signal: AbortSignal): Promise<Call> {
  await ask({ kind: "begin", concurrency: server.concurrency, maxCalls: server.max_calls });
  return async (request) => {
    for (let tries = 1; ; tries++) {
      const turn = await ask({ kind: "admit" });
      if ("halt" in turn) throw new QuadmillError(turn.halt.code, turn.halt.message);
      const release = (outcome: Release) => ask({ kind: "release", ticket: turn.ticket, ...outcome });
      try {
        const reply = await post(server, request, signal);
        const usage = metered.safeParse(reply).data?.usage;
        await release({ inputTokens: usage?.prompt_tokens, outputTokens: usage?.completion_tokens });
        return reply;
      } catch (error) {
        const outcome = outcomeOf(error, tries);
        await release(outcome);
        if (outcome.halt) throw new QuadmillError(outcome.halt.code, outcome.halt.message);
        if (outcome.pauseMs === undefined) throw error;
      }
    }
  };
}

function outcomeOf(error: unknown, tries: number): Release {
  if (error instanceof Unusable) return { halt: { code: error.code, message: error.message } };
  if (!(error instanceof Busy)) return {};
  const pauseMs = error.waitMs ?? 1000 * 2 ** (tries - 1);
  if (tries < MAX_TRIES && pauseMs <= MAX_WAIT_MS) return { pauseMs };
  const why =
    tries < MAX_TRIES ? `It asks for a wait of ${Math.round(pauseMs / 1000)} s` : `It did so ${tries} times`;
  return {
    halt: { code: error.code, message: `${error.message} ${why}, so the rest is left to a later run.` },
  };
}
