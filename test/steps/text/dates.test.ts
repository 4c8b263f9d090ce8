import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { isoDate, mailDate, pdfDate } from "../../../src/steps/text/dates.js";

beforeAll(() => void vi.stubEnv("TZ", "Asia/Kathmandu"));
afterAll(() => void vi.unstubAllEnvs());

test.each([
  ["2024-01-31 09:30", "2024-01-31T09:30:00", isoDate],
  ["2024-01-31T09:30:00.123-0800", "2024-01-31T17:30:00Z", isoDate],
  ["2024-01", "2024-01", isoDate],
  ["2023-02-29", undefined, isoDate],
  ["2024-13-01", undefined, isoDate],
  ["2024-01-31T09:30+99:00", undefined, isoDate],
  ["01/02/2024", undefined, isoDate],
  ["D:20240131093000Z00'00'", "2024-01-31T09:30:00Z", pdfDate],
  ["D:20240131093000", "2024-01-31T09:30:00", pdfDate],
  ["D:20240131", "2024-01-31", pdfDate],
  ["Tue, 1 Jul 03 9:52:37 EDT", "2003-07-01T13:52:37Z", mailDate],
  ["1 Jul 2003 10:52:37", "2003-07-01T10:52:37", mailDate],
  ["1 Foo 2003 10:52:37", undefined, mailDate],
])("%s is %s in any time zone", (text, expected, parse) => {
  expect(parse(text)).toBe(expected);
});
