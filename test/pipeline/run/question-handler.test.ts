import { expect, test } from "vitest";
import { QuestionHandler } from "../../../src/pipeline/run/question-handler.js";

function handlers(timeoutMs = 600_000) {
  const context = { budgets: new Map() };
  const step = { id: "llm", policy: { timeoutMs } } as never;
  return [new QuestionHandler(context, step, 0), new QuestionHandler(context, step, 0)];
}

const begin = { kind: "begin", concurrency: 1 } as const;

test.for([
  ["its try ends", 600_000, (handler) => handler.endAttempt()],
  ["its next try begins", 600_000, (handler) => handler.ask(begin)],
  ["the step's time limit has passed", 20, () => {}],
] as const)(
  "the turn of a process that died is given to another file when %s",
  async ([, timeoutMs, then]) => {
    const [dead, waiting] = handlers(timeoutMs);
    await Promise.all([dead.ask(begin), waiting.ask(begin)]);
    await dead.ask({ kind: "admit" });
    const turn = waiting.ask({ kind: "admit" });
    expect(await Promise.race([turn, new Promise((resolve) => process.nextTick(resolve, "waits"))])).toBe(
      "waits",
    );
    await then(dead);
    expect(await turn).toHaveProperty("ticket");
    waiting.endAttempt();
  },
);

test("a try that ends during a pause stops waiting", async () => {
  const [handler] = handlers();
  await handler.ask(begin);
  await handler.ask({ kind: "admit" });
  await handler.ask({ kind: "release", ticket: 1, pauseMs: 600_000 });
  const turn = handler.ask({ kind: "admit" });
  handler.endAttempt();
  expect(await turn).toHaveProperty("halt.code", "interrupted");
});
