// The ticks of one schedule. node-cron is used only as a timer. It does not manage runs, because its `noOverlap`
// drops a tick rather than delay it, and its `shutdown()` gives up after 5 s.
import { schedule as startTask, type ScheduledTask } from "node-cron";
import { nextTick, patternsOf } from "../config/schedule.js";

const CLOCK_CHECK_MS = 10_000;

/** Calls `onTick` at each tick, and once for any number of missed ones. Returns a function that stops it. */
export function startTicker(schedule: string, timezone: string, onTick: () => void): () => void {
  let tasks: ScheduledTask[] = [];
  let expected = 0;
  let lastSlot = 0;
  let checkedAt = Date.now();

  function tick(slot: number): void {
    // Two patterns of one schedule may share a tick.
    if (slot === lastSlot) return;
    lastSlot = slot;
    expected = nextTick(schedule, timezone).getTime();
    onTick();
  }

  const disarm = () => tasks.forEach((task) => void task.destroy());

  function arm(): void {
    disarm();
    expected = nextTick(schedule, timezone).getTime();
    tasks = patternsOf(schedule, timezone).map((pattern) =>
      startTask(pattern.expression, ({ date }) => tick(date.getTime()), {
        timezone: pattern.timezone,
        // By default a tick that is over a second late is dropped. With this, the last of the late ones runs.
        missedExecutionTolerance: Infinity,
        suppressMissedWarning: true,
      }),
    );
  }

  // Timers do not follow the wall clock. After a suspend or a change of the clock, node-cron would wake too late.
  const watch = setInterval(() => {
    const now = Date.now();
    const overdue = now > expected + CLOCK_CHECK_MS;
    if (overdue) tick(expected);
    if (overdue || now < checkedAt) arm();
    checkedAt = now;
  }, CLOCK_CHECK_MS);

  arm();
  return () => {
    clearInterval(watch);
    disarm();
  };
}
