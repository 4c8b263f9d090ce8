import { statfsSync } from "node:fs";
import { setImmediate } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { Spool } from "../../src/workspace/spool.js";
import { scratch } from "../support/scratch.js";

const { signal } = new AbortController();

/** Nothing is written, so sizes can be shares of the real disk. A spool gives out half of it. */
async function setUp() {
  const spool = new Spool(scratch());
  await spool.open(signal);
  onTestFinished(() => spool.close());
  const { bavail, bsize } = statfsSync(spool.folder);
  const admitted: string[] = [];
  const wait = async (name: string, share: number, until = signal) => {
    const room = await spool.waitForRoom(Math.round(bavail * bsize * share), until);
    admitted.push(name);
    return room;
  };
  return { spool, wait, admitted };
}

test("room is given in the order asked for, and nobody jumps the queue", async () => {
  const { spool, wait, admitted } = await setUp();
  const first = await wait("first", 0.3);
  const waiting = [wait("large", 0.3), wait("small", 0.01)];
  await setImmediate();
  expect([admitted, await spool.reserve(1)]).toEqual([["first"], undefined]);
  await first.free();
  expect(await Promise.all(waiting)).not.toContain(undefined);
  expect(admitted).toEqual(["first", "large", "small"]);
});

test("a file that could never fit is told at once, and one that leaves the queue lets the next in", async () => {
  const { wait } = await setUp();
  await wait("first", 0.3);
  const controller = new AbortController();
  const [leaving, next] = [wait("leaving", 0.3, controller.signal), wait("next", 0.01)];
  expect(await wait("huge", 0.9)).toBeUndefined();
  controller.abort(new Error("stopped"));
  await expect(leaving).rejects.toThrow("stopped");
  expect(await next).toBeDefined();
});

test("nobody waits for the room of a download", async () => {
  const { wait } = await setUp();
  const download = await wait("download", 0.3);
  const next = wait("next", 0.3);
  download.detach();
  expect(await next).toBeDefined();
});
