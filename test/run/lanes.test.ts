import { setImmediate } from "node:timers/promises";
import { expect, test } from "vitest";
import { lanesOf } from "../../src/run/lanes.js";
import { inParallel } from "../../src/workspace/in-parallel.js";

const BUILT_IN = { code: { module: {} } };

/** The most objects of this size that were under way at once. */
async function mostAtOnce({
  size = 2000,
  concurrency = 32,
  root = "file:///in/",
  step = BUILT_IN,
  ...tools
}) {
  const source = { settings: { concurrency }, input: { root }, pipeline: { nodes: [step] } };
  const lanes = lanesOf({ source, publisher: {}, signal: new AbortController().signal, ...tools });
  let [now, most] = [0, 0];
  await inParallel(Array(600).fill({ kind: "read", listed: { size } }), lanes.width, (action) =>
    lanes.run(action, async () => {
      most = Math.max(most, ++now);
      await setImmediate();
      now--;
    }),
  );
  return most;
}

test.each([
  ["small local files", {}, 256],
  ["larger files", { size: 20_000 }, 32],
  ["a lowered concurrency", { concurrency: 4 }, 4],
  ["a bucket", { root: "s3://lake/" }, 32],
  ["an archive", { archiver: {} }, 32],
  ["a plug-in", { step: { code: { module: { sources: {} } } } }, 32],
  ["a step that uses the network", { step: { ...BUILT_IN, network: true } }, 32],
])("the number of objects at once, with %s", async (_, setup, expected) => {
  expect(await mostAtOnce(setup)).toBe(expected);
});
