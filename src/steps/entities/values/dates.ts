// Dates in English text, as precise as the text gives them. Each needs its year, so nothing comes from the clock.
import { createRequire } from "node:module";
import type * as Chrono from "chrono-node/en";
import { xsd } from "../../../rdf/vocabulary.js";
import { type Span, spanOf } from "../span.js";

export interface TypedValue extends Span {
  literal: string;
  datatype: string;
}

const YEAR = /(?<![\p{L}\p{N}$£€¥#]|\d[.,])(?:1\d|20)\d\d(?![\p{N}%]|[.,]\d|(?!T\d)\p{L})/gu;
const MONTH = String.raw`(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?`;
const DAY = String.raw`\d{1,2}(?:st|nd|rd|th)?`;
/** What may stand before a year as the rest of its date. The library decides whether it is one. */
const BEFORE_YEAR = new RegExp(
  String.raw`(?<![\w/.-])(?:(?:${DAY}(?:\s+of\s+|[\s-]+))?${MONTH},?(?:\s+of\s+|[\s-]+)|${MONTH}\s+${DAY},?\s+|\d{1,2}([/.])\d{1,2}\1)$`,
  "i",
);
const AFTER_YEAR = /^-\d\d-\d\d(?!\d)/;
/** A number alone is a year only where one is expected, and where no unit or counted thing follows it. */
const LEADS_TO_YEAR =
  /(?:\b(?:in|since|until|till|from|to|by|during|between|and|before|after|around|circa|c\.|born|died|year|early|late|mid|fiscal|through|spring|summer|autumn|fall|winter|founded|established)(?:\s+of)?[\s-]+|[(–—]\s*|\d\s*-\s*)$/i;
const COUNTS =
  /^\s+(?:(?!(?:as|was|has|is|its|his|this|thus|across)\b)\p{Ll}+s|people|men|feet|km|kg|m|mm|ft|mln|million|billion|pct|per|hrs)\b/u;

/** Any time would do: a result that depends on it is not used. */
const REFERENCE = new Date(2000, 0, 1);
let chrono: typeof Chrono | undefined;

function parse(written: string): Omit<TypedValue, keyof Span> | undefined {
  // Loaded on need, since many files have no date.
  chrono ??= createRequire(import.meta.url)("chrono-node/en") as typeof Chrono;
  const tidy = written.replace(/\s+of\s+|\s+/gi, " ");
  const readings = (/^\d+[/.]\d/.test(tidy) ? [chrono.casual, chrono.GB] : [chrono.casual]).map((parser) => {
    const [found] = parser.parse(tidy, REFERENCE);
    if (found?.text !== tidy || !found.start.isCertain("year")) return undefined;
    const units = (["year", "month", "day"] as const).filter((unit) => found.start.isCertain(unit));
    return units.map((unit) => String(found.start.get(unit)).padStart(2, "0")).join("-");
  });
  // 01/02/2024 is one day in London and another in New York.
  const [literal, other] = new Set(readings.filter((reading) => reading !== undefined));
  if (literal === undefined || other !== undefined) return undefined;
  return { literal, datatype: xsd(literal.length > 7 ? "date" : "gYearMonth") };
}

/** In reading order. */
export function findDates(text: string): TypedValue[] {
  return Array.from(text.matchAll(YEAR), spanOf).flatMap(({ start, end }): TypedValue[] => {
    const [before, after] = [text.slice(Math.max(0, start - 32), start), text.slice(end, end + 24)];
    const rest = AFTER_YEAR.exec(after)?.[0] ?? "";
    const lead = rest ? "" : (BEFORE_YEAR.exec(before)?.[0] ?? "");
    // In lower case, "may" and "march" are verbs.
    if (rest || (lead && !/^(?:may|march)/.test(lead))) {
      const span = { start: start - lead.length, end: end + rest.length };
      const date = parse(text.slice(span.start, span.end));
      if (date) return [{ ...span, ...date }];
    }
    if (!LEADS_TO_YEAR.test(before) || COUNTS.test(after)) return [];
    return [{ start, end, literal: text.slice(start, end), datatype: xsd("gYear") }];
  });
}
