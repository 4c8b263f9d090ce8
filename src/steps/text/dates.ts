// Dates as documents write them, to XSD forms. `Date.parse` is avoided: it would bring in the machine's zone.

/** Unset dates come out as the zero of Windows (1601) or of a spreadsheet (1899). */
const PLACEHOLDER = /^(0|160[01]-|1899-12-3)/;

const ISO =
  /^(\d{4})(?:-(\d\d)(?:-(\d\d)(?:[T ](\d\d:\d\d)(:\d\d)?(?:\.\d+)? ?(Z|UTC|[+-]\d\d(?::?\d\d)?)?)?)?)?$/i;

/** A time with a zone becomes UTC; one without stays without. Anything else than ISO 8601 is not guessed at. */
export function isoDate(text: string | undefined): string | undefined {
  const match = ISO.exec(text?.trim() ?? "");
  if (!match || PLACEHOLDER.test(match[0])) return undefined;
  const [whole, year, month = "01", day = "01", time, seconds = ":00", zone] = match;
  const local = `${year}-${month}-${day}T${time ?? "00:00"}${seconds}`;
  const date = new Date(`${local}Z`);
  if (!date.toJSON()?.startsWith(local)) return undefined;
  if (time === undefined) return whole;
  if (zone === undefined) return local;
  const [, sign = "+", hours = "00", minutes = "00"] = /^([+-])(\d\d):?(\d\d)?/.exec(zone) ?? [];
  const utc = new Date(`${local}${sign}${hours}:${minutes}`).toJSON() as string | null;
  return utc?.length === 24 ? utc.replace(".000", "") : undefined;
}

/** ISO 32000-1, 7.9.4: `D:20240131093000+01'00'`, with any tail left off. */
export function pdfDate(text: string | undefined): string | undefined {
  const match =
    /^(?:D:)?(\d{4})(\d\d)?(\d\d)?(?:(\d\d)(\d\d)?(\d\d)?(Z|[+-]\d\d'?(?:\d\d)?)?)?[\d']{0,6}$/.exec(
      text?.trim() ?? "",
    );
  if (!match) return isoDate(text);
  const [, year, month, day, hour, minute = "00", second = "00", zone = ""] = match;
  const date = [year, month, day].filter(Boolean).join("-");
  return isoDate(hour ? `${date}T${hour}:${minute}:${second}${zone.replace("'", "")}` : date);
}

const MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split(" ");
const ZONES: Record<string, string> = {
  UT: "Z", UTC: "Z", GMT: "Z", Z: "Z",
  EDT: "-04", EST: "-05", CDT: "-05", CST: "-06", MDT: "-06", MST: "-07", PDT: "-07", PST: "-08",
}; // prettier-ignore

/** RFC 5322, 3.3 and 4.3: `Tue, 1 Jul 2003 10:52:37 +0200`. */
export function mailDate(text: string | undefined): string | undefined {
  const match =
    /\b(\d\d?) ([a-z]{3}) (\d{4}|\d\d) (\d\d?):(\d\d)(:\d\d)?(?: (?:GMT)?([+-]\d\d:?\d\d|[a-z]+))?/i.exec(
      text?.replace(/\s+/g, " ") ?? "",
    );
  if (!match) return isoDate(text);
  const [, day = "", name = "", year = "", hour = "", minute, seconds = "", zone = ""] = match;
  const century = year.length === 4 ? "" : Number(year) < 50 ? "20" : "19";
  const date = [century + year, MONTHS.indexOf(name.toLowerCase()) + 1, day].map(twoDigits).join("-");
  const offset = /^[+-]/.test(zone) ? zone : (ZONES[zone.toUpperCase()] ?? "");
  return isoDate(`${date}T${twoDigits(hour)}:${minute}${seconds}${offset}`);
}

export const twoDigits = (value: string | number): string => String(value).padStart(2, "0");
