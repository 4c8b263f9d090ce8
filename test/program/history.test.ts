import fc from "fast-check";
import { expect, test } from "vitest";
import { containerHistories, histories, play, runBoth } from "../support/histories.js";

const options = {
  seed: Number(process.env.QUADMILL_SEED ?? 20261225),
  numRuns: Number(process.env.QUADMILL_HISTORIES ?? 20),
};
const timeout = 10_000 * options.numRuns;

test("after any history, the graph is the one that a clean run builds", { timeout }, async () => {
  await fc.assert(
    fc.asyncProperty(histories, async (history) => {
      const lived = await play(history);
      const clean = await lived.reopen({ dataDir: "clean" });
      await runBoth(lived);
      await runBoth(clean);
      expect(await lived.graph()).toEqual(await clean.graph());
      expect(await lived.verify()).toEqual([]);
      await Promise.all([lived.mill.close(), clean.mill.close()]);
    }),
    options,
  );
});

test(
  "after any history with an archive and deletion, rebuild gives the same graph",
  { timeout },
  async () => {
    await fc.assert(
      fc.asyncProperty(histories, async (history) => {
        const lived = await play(history, { archive: true });
        await runBoth(lived);
        const rebuilt = await lived.reopen({ dataDir: "rebuilt" });
        await runBoth(rebuilt, "rebuild");
        expect(await rebuilt.graph()).toEqual(await lived.graph());
        expect(await lived.verify()).toEqual([]);
        await Promise.all([lived.mill.close(), rebuilt.mill.close()]);
      }),
      options,
    );
  },
);

test("containers keep both promises, whether or not they are consumed", { timeout }, async () => {
  await fc.assert(
    fc.asyncProperty(containerHistories, fc.boolean(), async (history, archive) => {
      const lived = await play(history, { archive, form: { maxMembers: 100 } });
      await runBoth(lived);
      const other = await lived.reopen({ dataDir: "other" });
      await runBoth(other, archive ? "rebuild" : "ingest");
      expect(await lived.graph()).toEqual(await other.graph());
      expect(await lived.verify({ deep: true })).toEqual([]);
      await Promise.all([lived.mill.close(), other.mill.close()]);
    }),
    { ...options, numRuns: Math.ceil(options.numRuns / 2) },
  );
});
