// What a source's `schedule` and `timezone` mean, in node-cron's terms.
import { createTask, parse, validateDetailed } from "node-cron";

export interface Pattern {
  expression: string;
  timezone: string;
}

/** The node-cron patterns whose ticks, taken together, are the schedule's. */
export function patternsOf(schedule: string, timezone: string): Pattern[] {
  const fields = schedule.trim().split(/\s+/);
  const expression = fields.join(" ");

  // When clocks go back, an hour repeats, and node-cron ticks in only one of the two. A schedule that names no hour
  // would then pause. Such a schedule depends on its zone only for the minutes of the UTC offset.
  const { second, minute, hour, dayOfMonth, month, dayOfWeek } = parse(expression);
  if ([hour.length, dayOfMonth.length, month.length, dayOfWeek.length].join() === "24,31,12,7") {
    const shift = offsetMinutes(timezone);
    const minutes = minute.map((value) => (((value - shift) % 60) + 60) % 60);
    return [{ expression: `${second.join()} ${minutes.join()} * * * *`, timezone: "UTC" }];
  }

  // Given both a day of the month and a weekday, cron runs on either; node-cron wants both to match.
  const either = [-3, -1].every((index) => /^[^*?]/.test(fields.at(index) ?? "")) && fields.length > 1;
  const expressions = either ? [-3, -1].map((index) => fields.with(index, "*").join(" ")) : [expression];
  return expressions.map((each) => ({ expression: each, timezone }));
}

function offsetMinutes(timeZone: string): number {
  const name = new Intl.DateTimeFormat("en-US", { timeZone, timeZoneName: "longOffset" }).format();
  const [, sign, hours, minutes] = /GMT([+-])(\d\d):(\d\d)/.exec(name) ?? [];
  return sign ? Number(`${sign}1`) * (Number(hours) * 60 + Number(minutes)) : 0;
}

/** The first tick after now. Throws if there is none. */
export function nextTick(schedule: string, timezone: string): Date {
  const times = patternsOf(schedule, timezone).flatMap((pattern) => {
    const task = createTask(pattern.expression, () => undefined, { timezone: pattern.timezone });
    try {
      return task.getNextRuns(1).map(Number);
    } finally {
      void task.destroy();
    }
  });
  return new Date(Math.min(...times));
}

/** node-cron's own check accepts any time zone. */
export function timezoneProblem(timeZone: string): string | undefined {
  try {
    // The first use of Intl takes 20 ms, which every command would pay for the default.
    if (timeZone !== "UTC") new Intl.DateTimeFormat("en-US", { timeZone });
    return undefined;
  } catch {
    return `${JSON.stringify(timeZone)} is not a time zone; use a name such as "Europe/Paris" or "UTC"`;
  }
}

export function scheduleProblem(schedule: string, timezone: string): string | undefined {
  const quoted = JSON.stringify(schedule);
  const [error] = validateDetailed(schedule.trim().split(/\s+/).join(" ")).errors;
  if (error) return `${quoted} is not a cron pattern such as "*/5 * * * *" (${error.message})`;
  try {
    // node-cron's own check accepts patterns that never fire.
    nextTick(schedule, timezone);
    return undefined;
  } catch {
    return `${quoted} never fires`;
  }
}
