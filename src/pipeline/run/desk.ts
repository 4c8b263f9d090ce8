// The run's side of the questions that one step asks about one file.
import { setMaxListeners } from "node:events";
import type { CompiledNode } from "../compile/compiled.js";
import { Meter } from "./meter.js";
import type { Ask, Question, Replies, Usage } from "../define/questions.js";
import type { AnswerStore } from "./results.js";

export interface DeskContext {
  /** Without one, nothing is kept. */
  answers?: AnswerStore;
  /** By step id, for the whole run. */
  meters: Map<string, Meter>;
  onUsage?: (stepId: string, usage: Partial<Usage>) => void;
}

export class Desk {
  /** The ids of the answers that the step recalled or kept. Its result holds them. */
  readonly answers = new Set<number>();
  /** It was refused a call, so there is no use in trying it again in this run. */
  halted = false;
  private readonly tickets = new Map<number, () => void>();
  private issued = 0;
  /** There is one from "begin" until the try ends. */
  private trying?: AbortController;

  constructor(
    private readonly context: DeskContext,
    private readonly node: CompiledNode,
    /** Answers from before this time are not recalled. */
    private readonly sinceMs: number,
  ) {}

  readonly ask = ((question: Question) => this.reply(question)) as Ask;

  /** Gives back the turns that a try still holds or waits for. */
  endTry(): void {
    this.trying?.abort();
    this.trying = undefined;
    for (const ticket of this.tickets.keys()) this.release(ticket);
  }

  private async reply(question: Question): Promise<Replies[Question["kind"]]> {
    const { node, context } = this;
    // An answer says as much of a text as a value does, so where that may not be stored, neither may this.
    const store = node.storeValue ? context.answers : undefined;
    switch (question.kind) {
      case "recall": {
        const found = store?.recall(node.uuid, question.topic, question.hashes, this.sinceMs) ?? [];
        const ids = found.flatMap((answer) => answer?.id ?? []);
        this.count({ reused: ids.filter((id) => !this.answers.has(id)).length });
        for (const id of ids) this.answers.add(id);
        return question.hashes.map((_, index) => found[index]?.data.toString("base64") ?? null);
      }
      case "keep": {
        const answers = question.answers.map(([hash, data]) => ({ hash, data: Buffer.from(data, "base64") }));
        for (const id of store?.keep(node.uuid, question.topic, answers) ?? []) this.answers.add(id);
        this.count({ computed: answers.length });
        return null;
      }
      case "begin":
        this.endTry();
        this.trying = new AbortController();
        setMaxListeners(0, this.trying.signal);
        if (!context.meters.has(node.id))
          context.meters.set(node.id, new Meter(question.concurrency, question.maxCalls));
        return null;
      case "admit":
        return this.admit();
      case "release": {
        const { ticket, inputTokens = 0, outputTokens = 0, pauseMs, halt } = question;
        const meter = context.meters.get(node.id);
        if (pauseMs) meter?.pause(pauseMs);
        if (halt) meter?.halt(halt);
        this.halted ||= halt !== undefined;
        this.count({ input_tokens: inputTokens, output_tokens: outputTokens });
        this.release(ticket);
        return null;
      }
    }
  }

  private async admit(): Promise<Replies["admit"]> {
    const { trying, node } = this;
    const over = { halt: { code: "interrupted", message: "the step had already ended." } };
    const meter = this.context.meters.get(node.id);
    const turn = trying && (await meter?.admit(trying.signal).catch(() => undefined));
    if (!turn) return over;
    if (typeof turn !== "function") {
      this.halted = true;
      return { halt: turn };
    }
    if (trying.signal.aborted) {
      turn();
      return over;
    }
    const ticket = ++this.issued;
    // A remote worker may die with a ticket, while those who wait for it keep its next try from starting.
    const lease = setTimeout(() => this.release(ticket), node.policy.timeoutMs);
    this.tickets.set(ticket, () => {
      clearTimeout(lease);
      turn();
    });
    this.count({ calls: 1 });
    return { ticket };
  }

  private release(ticket: number): void {
    this.tickets.get(ticket)?.();
    this.tickets.delete(ticket);
  }

  private count(usage: Partial<Usage>): void {
    this.context.onUsage?.(this.node.id, usage);
  }
}
