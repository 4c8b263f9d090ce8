// Fonts such as Symbol and Wingdings draw other characters than their codes say: "m" in Symbol is μ.
import { codePoint } from "dingbat-to-unicode";

/** Windows keeps these fonts' characters from here on. */
const PRIVATE = 0xf000;

export const isSymbolFont = (font: string | undefined): font is string =>
  /^(symbol|webdings|wingdings( [23])?)$/i.test(font ?? "");

/** What `font` draws for a code. In any other font, the code is Unicode's. */
export function symbolOf(font: string | undefined, code: number): string {
  const low = code >= PRIVATE && code <= PRIVATE + 0xff ? code - PRIVATE : code;
  const drawn = isSymbolFont(font) ? codePoint(font, low)?.string : undefined;
  return drawn ?? (low >= 0x20 && low <= 0xffff ? String.fromCharCode(low) : "\ufffd");
}

export const inFont = (text: string, font: string | undefined): string =>
  isSymbolFont(font)
    ? text.replace(/[!-\xff\uf020-\uf0ff]/g, (char) => symbolOf(font, char.charCodeAt(0)))
    : text;
