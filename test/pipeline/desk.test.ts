import { expect, test } from "vitest";
import { Desk } from "../../src/pipeline/run/desk.js";

function desks(timeoutMs = 600_000) {
  const context = { meters: new Map() };
  const node = { id: "llm", policy: { timeoutMs } } as never;
  return [new Desk(context, node, 0), new Desk(context, node, 0)];
}

const begin = { kind: "begin", concurrency: 1 } as const;

test.for([
  ["its try ends", 600_000, (desk) => desk.endTry()],
  ["its next try begins", 600_000, (desk) => desk.ask(begin)],
  ["the step's time limit has passed", 20, () => {}],
] as const)(
  "the turn of a process that died is given to another file when %s",
  async ([, timeoutMs, then]) => {
    const [dead, waiting] = desks(timeoutMs);
    await Promise.all([dead.ask(begin), waiting.ask(begin)]);
    await dead.ask({ kind: "admit" });
    const turn = waiting.ask({ kind: "admit" });
    expect(await Promise.race([turn, new Promise((resolve) => process.nextTick(resolve, "waits"))])).toBe(
      "waits",
    );
    await then(dead);
    expect(await turn).toHaveProperty("ticket");
    waiting.endTry();
  },
);

test("a try that ends during a pause stops waiting", async () => {
  const [desk] = desks();
  await desk.ask(begin);
  await desk.ask({ kind: "admit" });
  await desk.ask({ kind: "release", ticket: 1, pauseMs: 600_000 });
  const turn = desk.ask({ kind: "admit" });
  desk.endTry();
  expect(await turn).toHaveProperty("halt.code", "interrupted");
});
