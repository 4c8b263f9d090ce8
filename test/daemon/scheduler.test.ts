import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pino } from "pino";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Scheduler } from "../../src/daemon/scheduler.js";
import { Refusal } from "../../src/errors.js";
import { scratch } from "../support/scratch.js";

const MINUTE = 60_000;
const pass = (ms: number) => vi.advanceTimersByTimeAsync(ms);
const source = (name: string, schedule?: string) => ({ name, schedule, timezone: "UTC" });

beforeEach(() => void vi.useFakeTimers({ now: new Date("2026-01-01T00:00:00Z") }));
afterEach(() => void vi.useRealTimers());

const lasting = (ms: number, signal: AbortSignal) =>
  new Promise((resolve) => {
    setTimeout(resolve, ms);
    signal.onabort = resolve;
  });

/** A scheduler, and each run's source and starting time. */
function scheduling(
  sources,
  work?: (name: string, signal: AbortSignal) => Promise<unknown>,
  folder = scratch(),
) {
  const runs: string[] = [];
  const run = async (name: string, signal: AbortSignal) => {
    runs.push(`${name} ${new Date().toISOString().slice(11, 19)}`);
    await work?.(name, signal);
  };
  const scheduler = new Scheduler(folder, run, pino({ enabled: false }));
  scheduler.configure(sources);
  return { scheduler, runs, folder };
}

test("a 1 s schedule with 3 s runs makes one run at a time, and no queue builds up", async () => {
  let ms = 3000;
  const { runs } = scheduling([source("a", "* * * * * *")], (_, signal) => lasting(ms, signal));
  await pass(9500);
  expect(runs).toEqual(["a 00:00:01", "a 00:00:04", "a 00:00:07"]);
  ms = 0;
  await pass(1400);
  expect(runs.length).toBeLessThanOrEqual(5);
});

test("a slow source and a failing one hold up no other, and the failing one is tried at each tick", async () => {
  const sources = ["slow", "bad", "good"].map((name) => source(name, "* * * * *"));
  const { runs } = scheduling(sources, async (name, signal) => {
    if (name === "bad") throw new Error("no such bucket");
    if (name === "slow") await lasting(60 * MINUTE, signal);
  });
  await pass(3 * MINUTE);
  const count = (name: string) => runs.filter((run) => run.startsWith(name)).length;
  expect([count("slow"), count("bad"), count("good")]).toEqual([1, 3, 3]);
});

test("a burst of requests makes the run that it starts, and one more", async () => {
  const { scheduler, runs } = scheduling([source("a")], (_, signal) => lasting(5000, signal));
  const answers = Array.from({ length: 100 }, () => scheduler.runNow("a"));
  expect(answers).toEqual(["started", ...Array(99).fill("queued")]);
  expect(scheduler.activity("a")).toEqual({ running: true, queued: true });
  await pass(MINUTE);
  expect(runs).toEqual(["a 00:00:00", "a 00:00:05"]);
  expect(scheduler.activity("a")).toEqual({ running: false, queued: false });
  expect(() => scheduler.runNow("b")).toThrow(/no configured source is named "b"/);
});

test("keys that come during a run share the next, which lists if anything else wants it or may be lost", async () => {
  const runs: string[] = [];
  const outcomes: unknown[] = [];
  const run = async (_name: string, signal: AbortSignal, _retry: boolean, keys?: string[]) => {
    runs.push(keys?.join() ?? "all");
    await lasting(5000, signal);
    const outcome = outcomes.shift();
    if (outcome instanceof Error) throw outcome;
    return outcome as "failed" | undefined;
  };
  const folder = scratch();
  const start = () => {
    const started = new Scheduler(folder, run, pino({ enabled: false }));
    started.configure([source("a", "0 * * * *")]);
    return started;
  };
  let scheduler = start();
  const after = async (...requests: (string[] | undefined)[]) => {
    for (const keys of requests) scheduler.runNow("a", "run", keys);
    await pass(MINUTE);
    return runs.splice(0);
  };

  expect(await after(["x"], ["y"], ["z", "y"])).toEqual(["x", "y,z"]);
  expect(await after(["x"], ["y"], undefined, ["z"])).toEqual(["x", "all"]);
  expect(await after(Array.from({ length: 10_001 }, (_, n) => `${n}`))).toEqual(["all"]);
  outcomes.push(new Refusal("source_busy", "busy"));
  expect(await after(["x"], ["y"])).toEqual(["x", "y,x"]);
  outcomes.push("failed");
  expect([await after(["x"]), await after(["y"]), await after(["z"])]).toEqual([["x"], ["all"], ["z"]]);

  await pass(Date.parse("2026-01-01T00:59:58Z") - Date.now());
  expect(await after(["x"], ["y"])).toEqual(["x", "all"]);
  scheduler.runNow("a", "run", ["x"]);
  await scheduler.stop();
  scheduler = start();
  expect(await after()).toEqual(["x", "all"]);
});

test("a tick that finds another process at work runs once that one is done", async () => {
  const done: string[] = [];
  scheduling([source("a", "0 * * * *")], async () => {
    if (Date.now() < Date.parse("2026-01-01T01:00:30Z")) throw new Refusal("source_busy", "busy");
    done.push(new Date().toISOString().slice(11, 19));
  });
  await pass(90 * MINUTE);
  expect(done).toEqual(["01:00:30"]);
});

test("ticks that passed while the daemon was down make one run at its start, and none at the start after", async () => {
  const hourly = [source("a", "0 * * * *")];
  const first = scheduling(hourly);
  await first.scheduler.stop();
  await pass(330 * MINUTE);
  const second = scheduling(hourly, undefined, first.folder);
  await pass(MINUTE);
  await second.scheduler.stop();
  const third = scheduling(hourly, undefined, first.folder);
  await pass(30 * MINUTE);
  expect([first.runs, second.runs, third.runs]).toEqual([[], ["a 05:30:00"], ["a 06:00:00"]]);
});

test("stopping aborts a run, waits for it, and leaves it owed", async () => {
  const hourly = [source("a", "0 * * * *")];
  let committed = false;
  const first = scheduling(hourly, async (_, signal) => {
    await lasting(30 * MINUTE, signal);
    await new Promise((resolve) => setTimeout(resolve, 8000));
    committed = true;
  });
  await pass(61 * MINUTE);
  const stopped = first.scheduler.stop().then(() => committed);
  await pass(8000);
  expect(await stopped).toBe(true);
  expect(() => first.scheduler.runNow("a")).toThrow(/stopping/);
  expect(scheduling(hourly, undefined, first.folder).runs).toEqual(["a 01:01:08"]);
});

test("a schedule that was taken away owes nothing", async () => {
  const first = scheduling([source("a", "0 * * * *")]);
  await first.scheduler.stop();
  await pass(120 * MINUTE);
  expect(scheduling([source("a")], undefined, first.folder).runs).toEqual([]);
});

test("a reload lets a run finish, repeats none, and follows the new schedules", async () => {
  const before = [source("kept", "* * * * *"), source("dropped", "* * * * *")];
  const { scheduler, runs } = scheduling(before, (_, signal) => lasting(30_000, signal));
  await pass(MINUTE + 5000);
  scheduler.configure([source("kept", "3 * * * *"), source("added", "2 * * * *")]);
  await pass(5 * MINUTE);
  expect(runs).toEqual(["kept 00:01:00", "dropped 00:01:00", "added 00:02:00", "kept 00:03:00"]);
});

test("a damaged note of the ticks does not stop the schedule", async () => {
  const folder = scratch();
  writeFileSync(join(folder, "schedule.json"), '{"a":');
  const { runs } = scheduling([source("a", "* * * * *")], undefined, folder);
  await pass(MINUTE);
  expect(runs).toEqual(["a 00:01:00"]);
});

test("requests that come faster than once a second share runs, however short, and the last is not lost", async () => {
  const { scheduler, runs } = scheduling([source("a")]);
  for (let call = 0; call < 50; call++) {
    expect(scheduler.runNow("a")).toBe(call === 0 ? "started" : "queued");
    await pass(49);
  }
  await pass(MINUTE);
  expect(runs).toEqual(["a 00:00:00", "a 00:00:01", "a 00:00:02", "a 00:00:03"]);
});

test("a retry is not lost in a burst, to a busy source or to a restart, and is made once", async () => {
  const folder = scratch();
  const retries: boolean[] = [];
  const start = (busy: boolean) => {
    const run = async (_name, _signal, retry: boolean) => {
      if (busy) throw new Refusal("source_busy", "busy");
      retries.push(retry);
    };
    const scheduler = new Scheduler(folder, run, pino({ enabled: false }));
    scheduler.configure([source("a")]);
    return scheduler;
  };
  const first = start(true);
  for (const kind of ["run", "retry", "run"]) first.runNow("a", kind);
  await pass(5000);
  await first.stop();

  const second = start(false);
  await pass(5000);
  second.runNow("a");
  await pass(5000);
  await second.stop();
  start(false);
  await pass(5000);
  expect(retries).toEqual([true, false]);
});

test("why a run could not start is kept until one does", async () => {
  const first = scheduling([source("a")], () => Promise.reject(new Refusal("no_bucket", "no such bucket")));
  first.scheduler.runNow("a");
  await pass(MINUTE);
  await first.scheduler.stop();
  const { scheduler } = scheduling([source("a")], undefined, first.folder);
  expect(scheduler.activity("a").error).toMatchObject({ code: "no_bucket", message: "no such bucket" });
  scheduler.runNow("a");
  await pass(MINUTE);
  expect(scheduler.activity("a").error).toBeUndefined();
});

test("the next run follows the clock and the configuration", async () => {
  const { scheduler } = scheduling([source("a", "0 * * * *")]);
  const next = () => scheduler.activity("a").nextRunAt.toISOString().slice(11, 16);
  expect(next()).toBe("01:00");
  await pass(61 * MINUTE);
  expect(next()).toBe("02:00");
  scheduler.configure([source("a", "30 * * * *")]);
  expect(next()).toBe("01:30");
});
