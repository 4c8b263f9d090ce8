// This file does not import Zod, which would nearly double the start of the store's worker.

export const MS = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
export const BYTES = { B: 1, KB: 1e3, MB: 1e6, GB: 1e9, KiB: 2 ** 10, MiB: 2 ** 20, GiB: 2 ** 30 };

export const pattern = (units: object) =>
  new RegExp(`^(\\d+(?:\\.\\d+)?) ?(${Object.keys(units).join("|")})?$`);

function convert(value: number | string, units: Record<string, number>, bare: number): number {
  if (typeof value === "number") return Math.round(value * bare);
  const [, amount, unit] = pattern(units).exec(value) ?? [];
  return Math.round(Number(amount) * (units[unit ?? ""] ?? bare));
}

/** "500ms", "5s", "10m", "2h", "7d"; a bare number is seconds. */
export type Duration = number | string;
export const toMs = (value: Duration): number => convert(value, MS, 1000);

/** "200MB", "1GiB"; a bare number is bytes. */
export type Size = number | string;
export const toBytes = (value: Size): number => convert(value, BYTES, 1);
