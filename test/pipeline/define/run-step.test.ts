import { join } from "node:path";
import { expect, it } from "vitest";
import { z } from "zod";
import { PermanentError } from "../../../src/errors.js";
import { defineStep } from "../../../src/pipeline/define/step.js";
import { runStep } from "../../../src/steps/run-step.js";
import { scratch } from "../../support/scratch.js";
import { fact } from "../harness.js";

const note = () => join(scratch({ "note.md": "# Title\n\nSome words.\n" }), "note.md");

it("runs built-in steps one at a time, handing on a value", async () => {
  const path = note();
  const { value: text } = await runStep("text", path);
  const { quads } = await runStep("chunk", path, { inputs: { text } });
  expect(quads.map(({ object }) => object.value).join()).toContain("Some words.");
});

it("gives a definition its params and inputs, and shows a value that is never stored", async () => {
  const definition = defineStep({
    type: "mine",
    store: false,
    params: z.object({ unit: z.string().default("kg"), times: z.number() }),
    run: ({ file, params, inputs }) => ({ value: [file.mediaType, params, inputs], quads: [fact("x")] }),
  });
  const { value, quads } = await runStep(definition, note(), { params: { times: 2 }, inputs: { mine: 1 } });
  expect(value).toEqual(["text/markdown", { unit: "kg", times: 2 }, { mine: 1 }]);
  expect(quads.map(({ object }) => object.value)).toEqual(["x"]);
});

it("rejects with the step's failure, and when the step does not accept the file", async () => {
  const corrupt = () => Promise.reject(new PermanentError("corrupt", "no header"));
  await expect(runStep(corrupt, note())).rejects.toMatchObject({ code: "corrupt", permanent: true });
  const pdfOnly = { type: "pdf", accepts: ["application/pdf"], run() {} };
  await expect(runStep(pdfOnly, note())).rejects.toThrow("does not accept text/markdown");
});
