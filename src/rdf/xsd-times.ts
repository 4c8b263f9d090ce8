// Dates, times and durations as Oxigraph keeps them. Undefined stands for text that it keeps as it is.
import { formatDecimal, MAX_INT128, MAX_INT64, ONE, parseDecimal } from "./xsd-numbers.js";

type Speller = (text: string) => string | undefined;

const FIELDS: Record<string, string> = {
  Y: "(?<year>-?(?:\\d{4}|[1-9]\\d{4,12}))",
  M: "(?<month>0[1-9]|1[0-2])",
  D: "(?<day>0[1-9]|[12]\\d|3[01])",
  t: "(?<time>(?:[01]\\d|2[0-3]):[0-5]\\d:[0-5]\\d|24:00:00(?!\\.0*[1-9]))(?:\\.(?<fraction>\\d{1,18})0*)?",
};
const ZONE = "(?<zone>Z|[+-](?:(?:0\\d|1[0-3]):[0-5]\\d|14:00))?";
/** Oxigraph counts seconds in a decimal, which ends in about this year, in both directions. */
const MAX_YEAR = 5_391_559_471_918;

/** For a layout in which Y, M, D and t stand for the year, month, day and time. */
export function calendarSpeller(layout: string): Speller {
  const pattern = new RegExp(`^${layout.replace(/[YMDt]/g, (field) => FIELDS[field] ?? "")}${ZONE}$`);
  return (text) => {
    const found = pattern.exec(text)?.groups;
    if (!found) return undefined;
    // Without a year, Oxigraph does not take 29 February for a date.
    let year = Number(found.year ?? 1);
    let month = Number(found.month ?? 1);
    let day = Number(found.day ?? 1);
    let time = found.time ?? "";
    if (Math.abs(year) > MAX_YEAR || day > daysIn(year, month)) return undefined;
    if (time === "24:00:00") {
      time = "00:00:00";
      if (++day > daysIn(year, month)) [day, month] = [1, month + 1];
      if (month > 12) [month, year] = [1, year + 1];
    }
    const fraction = found.fraction?.replace(/0+$/, "");
    let spelling = "";
    for (const field of layout) {
      if (field === "Y") spelling += (year < 0 ? "-" : "") + pad(Math.abs(year), 4);
      else if (field === "M") spelling += pad(month, 2);
      else if (field === "D") spelling += pad(day, 2);
      else if (field === "t") spelling += fraction ? `${time}.${fraction}` : time;
      else spelling += field;
    }
    return spelling + (found.zone?.endsWith("00:00") ? "Z" : (found.zone ?? ""));
  };
}

const pad = (value: number, width: number) => String(value).padStart(width, "0");

function daysIn(year: number, month: number): number {
  if (month !== 2) return [4, 6, 9, 11].includes(month) ? 30 : 31;
  return year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0) ? 29 : 28;
}

const count = (unit: string) => `(?:0*(\\d{1,21})${unit})?`;
const DURATION = new RegExp(
  `^(-?)P${count("Y")}${count("M")}${count("D")}(?:T${count("H")}${count("M")}(?:([\\d.]+)S)?)?$`,
);

export function durationSpeller(kind: "any" | "yearMonth" | "dayTime"): Speller {
  return (text) => {
    const match = DURATION.exec(text);
    if (!match) return undefined;
    const [, sign, years, months, days, hours, minutes, seconds] = match;
    const hasMonths = (years ?? months) !== undefined;
    const hasTime = (days ?? hours ?? minutes ?? seconds) !== undefined;
    if (!hasMonths && !hasTime) return undefined;
    if ((kind === "yearMonth" && hasTime) || (kind === "dayTime" && hasMonths)) return undefined;

    const secondUnits = parseDecimal(seconds ?? "0");
    if (secondUnits === undefined) return undefined;
    const allMonths = BigInt(years ?? 0) * 12n + BigInt(months ?? 0);
    const allMinutes = (BigInt(days ?? 0) * 24n + BigInt(hours ?? 0)) * 60n + BigInt(minutes ?? 0);
    const units = allMinutes * 60n * ONE + secondUnits;
    if (allMonths > MAX_INT64 || units > MAX_INT128) return undefined;
    if (allMonths === 0n && units === 0n) return kind === "yearMonth" ? "P0M" : "PT0S";
    return sign + formatDuration(allMonths, units);
  };
}

function formatDuration(months: bigint, units: bigint): string {
  const part = (amount: bigint, unit: string) => (amount === 0n ? "" : `${amount}${unit}`);
  const minutes = units / (60n * ONE);
  const seconds = units % (60n * ONE);
  const date = part(months / 12n, "Y") + part(months % 12n, "M") + part(minutes / 1440n, "D");
  const time =
    part((minutes / 60n) % 24n, "H") +
    part(minutes % 60n, "M") +
    (seconds ? `${formatDecimal(seconds)}S` : "");
  return `P${date}${time && "T"}${time}`;
}
