// The daemon's end of a reading process, which is started on need and answers one question at a time.
import pLimit from "p-limit";
import type { Logger } from "pino";
import type { Config } from "../config/schema.js";
import { QuadmillError } from "../errors.js";
import type { Reports } from "../server/service.js";
import { startChild, type Child } from "./child.js";
import { unpackError, type Answer, type Question } from "./messages.js";

const MAX_WAITING = 256;
const TIMEOUT_MS = 120_000;

export class Reader {
  readonly #config: Config;
  readonly #log: Logger;
  readonly #inTurn = pLimit(1);
  #closed = false;
  #started?: Child;
  #settle?: (answer: Answer) => void;

  constructor(config: Config, log: Logger) {
    this.#config = config;
    this.#log = log;
  }

  /** Rejects as soon as the caller leaves. A question that is still waiting by then is not put. */
  async ask(report: keyof Reports, argument: unknown, signal?: AbortSignal): Promise<unknown> {
    if (this.#inTurn.pendingCount >= MAX_WAITING)
      throw new QuadmillError("busy", `${MAX_WAITING} requests are already waiting. Try again shortly.`);
    const answer = await new Promise<Answer>((resolve, reject) => {
      signal?.addEventListener("abort", () => reject(signal.reason as Error));
      this.#inTurn(() => {
        signal?.throwIfAborted();
        return this.#put({ config: this.#config, report, argument });
      }).then(resolve, reject);
    });
    if ("error" in answer) throw unpackError(answer.error);
    return answer.value;
  }

  /** It only reads, so it has nothing to finish. */
  close(): Promise<void> {
    this.#closed = true;
    return this.#kill();
  }

  async #kill(): Promise<void> {
    this.#started?.child.kill("SIGKILL");
    await this.#started?.ended;
  }

  async #put(question: Question): Promise<Answer> {
    if (this.#closed) throw new QuadmillError("process_died", "the reading process was closed");
    const { child } = (this.#started ??= this.#start());
    let late = false;
    const timer = setTimeout(() => (late = child.kill("SIGKILL")), TIMEOUT_MS);
    const answer = await new Promise<Answer>((resolve) => {
      this.#settle = resolve;
      // With a callback, a send to a dead process is no error: its end is dealt with.
      child.send(question, () => undefined);
    });
    clearTimeout(timer);
    if (!late) return answer;
    await this.#kill();
    throw new QuadmillError("request_timeout", `The request was stopped after ${TIMEOUT_MS / 1000} s.`);
  }

  #start(): Child {
    const { child, ended } = startChild("reader", this.#log);
    child.on("message", (answer: Answer) => this.#settle?.(answer));
    const forgotten = ended.then((how) => {
      this.#started = undefined;
      const message = `the reading process ended (${how}); the next request starts another`;
      this.#settle?.({ error: { code: "process_died", message, refusal: false } });
      return how;
    });
    return { child, ended: forgotten };
  }
}
