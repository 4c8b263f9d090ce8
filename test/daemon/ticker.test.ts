import { afterEach, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { startTicker } from "../../src/daemon/ticker.js";

const HOUR = 3_600_000;

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function ticking(from: string, schedule: string, timezone = "UTC") {
  vi.setSystemTime(new Date(from));
  const ticks: string[] = [];
  onTestFinished(startTicker(schedule, timezone, () => ticks.push(new Date().toISOString().slice(5, 16))));
  return ticks;
}

test.each([
  ["2026-03-07", "30 1 * * *", ["03-07T06:30", "03-08T06:30", "03-09T05:30"]],
  // There is no 02:30 on the 8th.
  ["2026-03-07", "30 2 * * *", ["03-07T07:30", "03-09T06:30"]],
  // There are two 01:30s on the 1st.
  ["2026-10-31", "30 1 * * *", ["10-31T05:30", "11-01T05:30", "11-02T06:30"]],
  ["2026-10-31", "30 2 * * *", ["10-31T06:30", "11-01T07:30", "11-02T07:30"]],
])("in New York from %s, %s neither doubles nor stops", async (day, schedule, expected) => {
  const ticks = ticking(`${day}T00:00Z`, schedule, "America/New_York");
  await vi.advanceTimersByTimeAsync(60 * HOUR);
  expect(ticks).toEqual(expected);
});

test.each(["2026-03-08", "2026-11-01"])(
  "a schedule that names no hour keeps its pace through %s",
  async (day) => {
    const ticks = ticking(`${day}T04:00Z`, "*/15 * * * *", "America/New_York");
    await vi.advanceTimersByTimeAsync(5 * HOUR + 1000);
    expect(new Set(ticks).size).toBe(20);
    expect(ticks).toHaveLength(20);
  },
);

test("an hourly schedule follows a zone's odd minutes", async () => {
  const ticks = ticking("2026-01-01T00:00Z", "0 * * * *", "Asia/Kathmandu");
  await vi.advanceTimersByTimeAsync(2 * HOUR);
  expect(ticks).toEqual(["01-01T00:15", "01-01T01:15"]);
});

test("with a day of the month and a weekday, either will do, and both make one tick", async () => {
  const ticks = ticking("2026-06-01T00:00Z", "0 9 1,3 * mon");
  await vi.advanceTimersByTimeAsync(8 * 24 * HOUR);
  expect(ticks).toEqual(["06-01T09:00", "06-03T09:00", "06-08T09:00"]);
});

test("a tick whose timer fires five seconds late still runs", async () => {
  const ticks = ticking("2026-01-01T00:00:59Z", "* * * * *");
  vi.setSystemTime(new Date("2026-01-01T00:01:04Z"));
  await vi.advanceTimersByTimeAsync(1000);
  expect(ticks).toEqual(["01-01T00:01"]);
});

test("after a suspend, the missed ticks make one, soon, and the schedule goes on", async () => {
  const ticks = ticking("2026-01-01T00:01Z", "0 * * * *");
  vi.setSystemTime(new Date("2026-01-01T07:30Z"));
  await vi.advanceTimersByTimeAsync(HOUR);
  expect(ticks).toEqual(["01-01T07:30", "01-01T08:00"]);
});

test("when the clock is set back a day, the schedule does not wait for it", async () => {
  const ticks = ticking("2026-01-02T00:01Z", "0 * * * *");
  vi.setSystemTime(new Date("2026-01-01T00:01Z"));
  await vi.advanceTimersByTimeAsync(2 * HOUR);
  expect(ticks).toEqual(["01-01T01:00", "01-01T02:00"]);
});
