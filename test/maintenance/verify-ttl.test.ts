import { expect, test } from "vitest";
import { pipeline, step } from "../../src/index.js";
import { fact, project } from "../support/project.js";

const asking = (answer) =>
  step("ask", { type: "ask", version: "1", ttl: "1h", run: () => ({ value: answer() }) });
const labelling = (label, after) =>
  step("label", ({ file, inputs }) => ({ quads: [fact(file.iri, "urn:label", label(inputs))] }), {
    version: "1",
    after,
  });

test("a deep verify repairs an object that also has a result with a ttl", async () => {
  let label = "old";
  const p = pipeline("p").add(
    asking(() => "same"),
    labelling(() => label, ["ask"]),
  );
  const { ingest, verify, labels } = await project({ "in/a": "a" }, { pipelines: { p } });
  await ingest();
  label = "new";
  expect(await verify({ deep: true, repair: true })).toMatchObject([
    { code: "result_differs", repaired: true },
  ]);
  expect([await labels(), await verify({ deep: true })]).toEqual([["new"], []]);
});

test("a deep verify finds no fault in what follows from an answer that is still within its ttl", async () => {
  let answer = "old";
  const p = pipeline("p").add(
    asking(() => answer),
    labelling(({ ask }) => ask, ["ask"]),
  );
  const { ingest, verify, labels } = await project({ "in/a": "a" }, { pipelines: { p } });
  await ingest();
  answer = "new";
  expect([await verify({ deep: true, repair: true }), await labels()]).toEqual([[], ["old"]]);
});
