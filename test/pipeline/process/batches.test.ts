import { expect, onTestFinished, test, vi } from "vitest";
import { Child } from "../../../src/pipeline/process/child.js";
import { defaultPipeline } from "../../../src/steps/pipelines.js";
import { bench, fileWith, never } from "../harness.js";

const notes = Array.from({ length: 40 }, (_, n) =>
  fileWith(`# Note ${n}\n\n${"Grüße aus Köln. ".repeat(n * 5)}`, { mediaType: "text/markdown" }),
);
/** A step with so short a timeout is never batched. */
const ALONE = { steps: defaultPipeline().steps.map((step) => ({ ...step, timeout: "9s" })) };

function spy(method: "perform" | "performBatch") {
  const spied = vi.spyOn(Child.prototype, method);
  onTestFinished(() => spied.mockRestore());
  return spied;
}

async function outputs(pipeline = defaultPipeline(), files = notes) {
  const { runner, published, value } = bench();
  const { run } = await runner(pipeline);
  const all = await Promise.all(files.map((file) => run(file, never)));
  return all.map((outcomes) => [
    outcomes.map(({ status, failure }) => [status, failure?.code]),
    published(outcomes),
    outcomes.filter(({ results }) => results.length > 0).map(value),
  ]);
}

test("small files share messages, and give what they give alone, failures included", async () => {
  const files = [...notes, fileWith("%PDF-1.7 and no more", { mediaType: "application/pdf" })];
  const expected = await outputs(ALONE, files);
  const [alone, batches] = [spy("perform"), spy("performBatch")];
  expect(await outputs(defaultPipeline(), files)).toEqual(expected);
  expect(alone).not.toHaveBeenCalled();
  expect(Math.max(...batches.mock.calls.map(([requests]) => requests.length))).toBeGreaterThan(1);
});

test.each([
  ["dies", "SIGKILL", 10_000],
  ["hangs", "SIGSTOP", 50],
])("a process that %s during a batch costs no file", async (_, signal, timeoutMs) => {
  const expected = await outputs();
  const { performBatch } = Child.prototype;
  let calls = 0;
  spy("performBatch").mockImplementation(function (requests, usualMs) {
    if (++calls !== 5) return performBatch.call(this, requests, usualMs);
    process.kill(this.process.pid, signal);
    return performBatch.call(this, requests, timeoutMs);
  });
  const alone = spy("perform");
  expect(await outputs()).toEqual(expected);
  expect(alone).toHaveBeenCalled();
});

test("a small file with more output than a message holds is run again alone", async () => {
  const triples = Array.from({ length: 5000 }, (_, n) => `:s :p ${n} .`);
  const turtle = `@prefix : <urn:${"x".repeat(200)}:> .\n${triples.join("\n")}`;
  const [[, statements]] = await outputs(defaultPipeline(), [fileWith(turtle, { mediaType: "text/turtle" })]);
  expect(statements).toHaveLength(5000);
});
