// A worksheet keeps dates and padded codes as numbers. Only the cell's format tells them apart.
import ssf from "ssf";
import type { Bytes } from "../../structured/bytes.js";
import { readXml } from "../xml-events.js";

const BUILT_IN = ssf.get_table();

/**
 * Built-in dates and times whose spelling depends on an East Asian or Thai locale (ECMA-376, 18.8.30). Some are a date
 * in one locale and a time in another, so only the value can tell.
 */
function localSpeller(id: number, date1904: boolean): Speller | undefined {
  const [date, time] = [spellerOf("yyyy", date1904), spellerOf("hh", date1904)];
  if ([32, 33, 75, 76, 77, 78, 80].includes(id)) return time;
  if (id === 79) return spellerOf("[hh]", date1904);
  const isDate = (id >= 27 && id <= 36) || (id >= 50 && id <= 58) || (id >= 71 && id <= 81);
  return isDate ? (days) => (days < 1 ? time : date)(days) : undefined;
}

export type Speller = (value: number) => string;

// Excel keeps 15 digits. Those after them are the noise of binary fractions.
const PLAIN = new Intl.NumberFormat("en-US", { useGrouping: false, maximumSignificantDigits: 15 });
export const plain: Speller = (value) => (Number.isSafeInteger(value) ? String(value) : PLAIN.format(value));

export function spellerOf(format: string, date1904: boolean): Speller {
  if (/^0[-0\\. ]*$/.test(format)) {
    return (value) => {
      const shown = ssf.format(format, value);
      return Number(shown.replace(/(?<=\d)[- ]/g, "")) === value ? shown : plain(value);
    };
  }
  if (!ssf.is_date(format)) return plain;
  if (/\[[hms]+\]/i.test(format)) return (value) => ssf.format("[hh]:mm:ss", value) || plain(value);
  const codes = format.replace(/"[^"]*"|\[[^\]]*\]|\\./g, "");
  const [showsDay, showsTime] = [/[dy]/i.test(codes), /[hs]/i.test(codes)];
  return (days) => {
    // Excel takes 1900 for a leap year.
    const epoch = date1904 ? Date.UTC(1904, 0, 1) : Date.UTC(1899, 11, days > 0 && days < 60 ? 31 : 30);
    const moment = new Date(epoch + Math.round(days * 86_400_000));
    if (!(moment.getUTCFullYear() <= 9999)) return plain(days);
    const [day = "", time = ""] = moment
      .toISOString()
      .replace(/(\.000)?Z/, "")
      .split("T");
    if (showsTime) return !showsDay && days < 1 ? time : `${day}T${time}`;
    // As shown, so that a column of dates stays one, whatever times its cells hide.
    return day;
  };
}

/** Gives the text of a number in a cell of that style. */
export function numberSpeller(styles: Bytes | undefined, date1904: boolean) {
  const formats = new Map<number, string>();
  const spellers: Speller[] = [];
  let section = "";
  readXml(styles, {
    open(name, { numFmtId = "0", formatCode = "" }) {
      const id = Number(numFmtId);
      if (name === "numFmt" && section === "numFmts") formats.set(id, formatCode);
      else if (name === "xf" && section === "cellXfs") {
        const local = formats.has(id) ? undefined : localSpeller(id, date1904);
        spellers.push(local ?? spellerOf(formats.get(id) ?? BUILT_IN[id] ?? "", date1904));
      } else if (name === "numFmts" || name === "cellXfs") section = name;
    },
    close(name) {
      if (name === section) section = "";
    },
  });
  return (text: string, style: number) =>
    Number.isFinite(Number(text)) ? (spellers[style] ?? plain)(Number(text)) : text;
}
