import { onTestFinished, test } from "vitest";
import {
  compareFacts,
  compareObjects,
  expectNoQuietStaleness,
  expectNothingLost,
} from "../support/model/compare.js";
import { type History, historyOf } from "../support/model/events.js";
import { World } from "../support/model/world.js";

const first = Number(process.env.QUADMILL_SEED ?? 20261226);
const seeds = Array.from({ length: Number(process.env.QUADMILL_HISTORIES ?? 5) }, (_, n) => first + n);

/** Resolves to the error, with what led to it, if the product and the model part ways. */
async function play(history: History, passTime: (ms: number) => void): Promise<Error | undefined> {
  const world = new World(history, passTime);
  try {
    for (const event of history.events) await world.play(event);
    world.mount();
    expectNothingLost(world);
    for (const folder of world.folders) {
      await compareObjects(world, folder, { graphs: false });
      await expectNoQuietStaleness(world, folder);
    }

    world.journal.push("then all is well, and each source runs");
    world.recover();
    for (const source of world.sources) await world.run({ source });
    for (const folder of world.folders) {
      await compareObjects(world, folder, { graphs: true });
      await compareFacts(world, folder);
    }
    return undefined;
  } catch (error) {
    error.message += `\n${world.journal.join("\n")}`;
    return error;
  } finally {
    await world.end();
  }
}

test.each(seeds)(
  "after history %i, nothing is lost and the store holds what the rules give",
  { timeout: 600_000 },
  async (seed) => {
    const { now } = Date;
    let aheadMs = 0;
    Date.now = () => now() + aheadMs;
    onTestFinished(() => void (Date.now = now));
    const passTime = (ms: number) => void (aheadMs += ms);

    const history = historyOf(seed);
    let failure = await play(history, passTime);
    if (!failure) return;
    // Leaves out each event that the failure does not need, in ever smaller pieces.
    for (const size of process.env.QUADMILL_SHRINK ? [8, 3, 1] : []) {
      for (let end = history.events.length; end > 0; end -= size) {
        const events = history.events.filter((_, index) => index < end - size || index >= end);
        const shorter = await play({ ...history, events }, passTime);
        if (shorter) [failure, history.events] = [shorter, events];
      }
    }
    throw failure;
  },
);
