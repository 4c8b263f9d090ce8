// A page's characters, gathered into runs.
import { marked } from "../scripts.js";
import { acrossBoth, downBoth, heightOf, type Run, turnsOf, upright } from "./box.js";
import type { Native } from "./native.js";

/** In ems. Words are closer than this, and columns further apart. */
export const MAX_WORD_GAP = 0.8;

/** What PDFium puts in place of a hyphen that ends a line. */
const LINE_END_HYPHENS = [0x02, 0xfffe];

/** TeX draws an accent by itself, and then the letter under it. */
const ACCENTED = /([¨´`ˆ˜ˇ¸˚])(\p{L})/gu;
const COMBINING: Record<string, string> = { "`": "\u0300", ˆ: "\u0302", ˇ: "\u030c" };

const withAccent = (_: string, accent: string, letter: string) =>
  (letter.replace("ı", "i") + (COMBINING[accent] ?? accent.normalize("NFKD").slice(1))).normalize();

export function runsOf(native: Native, page: number): Run[] {
  const text = native.call("_FPDFText_LoadPage", page);
  const runs: Run[] = [];
  let [object, turns, size, space] = [0, 0, 0, ""];
  const count = native.call("_FPDFText_CountChars", text);
  for (let index = 0; index < count; index++) {
    const code = native.call("_FPDFText_GetUnicode", text, index);
    const char = LINE_END_HYPHENS.includes(code) ? "-" : String.fromCodePoint(Math.min(code >>> 0, 0x10ffff));
    if (/\s/.test(char)) {
      // A line break that PDFium makes up may be only the step to a superscript.
      if (!/[\r\n]/.test(char)) space = " ";
      continue;
    }
    const owner = native.call("_FPDFText_GetTextObject", text, index);
    if (owner !== object) {
      const matrix = native.matrix("_FPDFText_GetMatrix", text, index);
      size = Math.abs(native.call("_FPDFText_GetFontSize", text, index)) * Math.hypot(matrix[2], matrix[3]);
      [object, turns] = [owner, turnsOf(matrix)];
    }
    const box = upright(native.rect("_FPDFText_GetLooseCharBox", text, index), turns);
    // A Type 3 font has units of its own.
    const em = size > heightOf(box) / 4 ? size : heightOf(box);
    const run = runs.at(-1);
    const gap = run ? -acrossBoth(run, box) : 0;
    if (
      run?.turns === turns &&
      downBoth(run, box) > 0.4 * Math.min(em, run.size) &&
      gap < MAX_WORD_GAP * Math.max(em, run.size)
    ) {
      const shift = em < 0.85 * run.size ? (box.bottom - run.bottom) / run.size : 0;
      const script = shift > 0.25 ? "raised" : shift < -0.1 ? "lowered" : undefined;
      run.text += (gap > 0.2 * run.size ? " " : space) + marked(char, script);
      if (gap < -0.2 * em)
        run.text = run.text.slice(0, -2) + run.text.slice(-2).replace(ACCENTED, withAccent);
      run.left = Math.min(run.left, box.left);
      run.right = Math.max(run.right, box.right);
      if (em > run.size && run.text.length < 6)
        Object.assign(run, { size: em, bottom: box.bottom, top: box.top });
    } else runs.push({ ...box, text: char, size: em, turns });
    space = "";
  }
  native.call("_FPDFText_ClosePage", text);
  return runs;
}
