// What every follower must do, with `feed` as its driver.
import { describe, expect, test } from "vitest";
import { feed, goalOf } from "../../src/store/feed.js";
import type { Follower } from "../../src/store/follower.js";
import { withView } from "../../src/store/with-view.js";
import { ledgerSource } from "../support/ledger.js";
import { scratch } from "../support/scratch.js";
import { ledgerQuads, many, says, signal } from "./fixture.js";

interface Subject {
  follower: Follower;
  /** What it has, as sorted N-Quads lines. */
  quads(): Promise<string[]>;
  /** Destroys its data, as an accident would. */
  wipe(): Promise<void>;
}

/** `open` gives an empty follower for the ledger in a data folder. */
export function followerContract(open: (dataDir: string) => Subject) {
  async function setUp() {
    const dataDir = scratch();
    const source = ledgerSource(dataDir);
    await source.put("a", many(3));
    const { follower, quads, wipe } = open(dataDir);
    const position = async () => (await follower.position(withView(dataDir, goalOf), signal)).at;
    /** Feeds it, with `apply` in place of its own, and gives the calls that changed it. */
    async function feedIt({ apply = (delivery) => follower.apply(delivery, signal), ...options } = {}) {
      const calls = [];
      const spy: Follower = {
        name: follower.name,
        position: (goal) => follower.position(goal, signal),
        inconsistent: () => follower.inconsistent(),
        reset: (delivery) => (calls.push("reset"), follower.reset(delivery, signal)),
        apply: (delivery) => (calls.push("apply"), apply({ ...delivery, batches: [...delivery.batches] })),
      };
      await feed(spy, dataDir, { signal, ...options });
      return calls;
    }
    async function expectInStep() {
      expect(await quads()).toEqual(ledgerQuads(dataDir));
      expect(await position()).toEqual(source.ledger.log.head());
    }
    return { source, follower, wipe, position, feedIt, expectInStep };
  }

  describe("as a follower", () => {
    test("it is filled once, then gets only the log, and reports the ledger's head", async () => {
      const { source, position, feedIt, expectInStep } = await setUp();
      expect(await position()).toBeUndefined();
      expect(await feedIt()).toEqual(["reset", "apply"]);
      expect(await feedIt()).toEqual([]);
      await source.put("a", [says("new")]);
      const positions = [];
      expect(await feedIt({ onPosition: (at) => positions.push(at) })).toEqual(["apply"]);
      expect(positions).toEqual([source.ledger.log.head()]);
      await expectInStep();
    });

    test("applying the same changes twice is the same as once", async () => {
      const { source, follower, feedIt, expectInStep } = await setUp();
      async function apply(delivery) {
        await follower.apply(delivery, signal);
        await follower.apply(delivery, signal);
      }
      await feedIt({ apply });
      await source.put("b", [says("comes and goes")]);
      source.remove("b");
      await source.put("a", [says("new")]);
      expect(await feedIt({ apply })).toEqual(["apply"]);
      await expectInStep();
    });

    test("it is filled again after a wipe, or on request", async () => {
      const { wipe, feedIt, expectInStep } = await setUp();
      await feedIt();
      await wipe();
      expect(await feedIt()).toEqual(["reset", "apply"]);
      await expectInStep();
      expect(await feedIt({ refill: true })).toEqual(["reset", "apply"]);
      await expectInStep();
    });

    test("a fill that is cut off gives it no position, and leaves nothing stale", async () => {
      const { source, follower, position, feedIt, expectInStep } = await setUp();
      async function apply(delivery) {
        await follower.apply({ ...delivery, batches: delivery.batches.slice(0, -1) }, signal);
        throw new Error("cut off");
      }
      await expect(feedIt({ apply })).rejects.toThrow("cut off");
      expect(await position()).toBeUndefined();
      await source.put("a", [says("new")]);
      await feedIt();
      await expectInStep();
    });

    test("if it keeps nothing, feeding fails", async () => {
      const { follower, feedIt } = await setUp();
      await expect(feedIt({ apply: async () => {} })).rejects.toThrow(follower.inconsistent().message);
    });
  });
}
