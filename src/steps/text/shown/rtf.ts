// Hidden and deleted text, superscripts and symbol fonts in RTF, which anydoc reads as ordinary text.
import { MARKS } from "../scripts.js";
import type { Look } from "./look.js";
import { isSymbolFont, symbolOf } from "./symbols.js";

const TOKEN = /\\([a-z]+)(-?\d+)? ?|\\'([\da-f]{2})|\\[^]|[{}]|[\r\n]+|[^\\{}\r\n]+/gi;

/** How Word saves an inserted symbol. The field has no result. */
const SYMBOL_FIELD =
  /\{\\field\s*\{\\\*\\fldinst\s*SYMBOL\s+(\d+)\s*\\\\f\s*"([^"{}]*)"[^{}]*\}\s*\{\\fldrslt(?:\\\w+\s*)*\}\s*\}/g;

/** Groups that hold no text of the document. */
const DATA = new Set("fonttbl colortbl stylesheet info pict objdata fldinst listtext pntext".split(" "));
const CHARACTERS = /^(u|tab|line|e[mn]dash|bullet|[lr](dbl)?quote)$/;

interface Group extends Look {
  deleted?: boolean;
  isData?: true;
  /** How many characters follow each \u, for readers that know no Unicode. */
  spare: number;
}

const unicode = (text: string) =>
  `{\\uc0${text.replace(/[^]/g, (unit) => `\\u${(unit.charCodeAt(0) << 16) >> 16}`)} }`;

function obey(group: Group, word: string, number: number | undefined, fonts: Map<number, string>): void {
  if (word === "plain") Object.assign(group, { hidden: false, deleted: false, script: undefined, font: "" });
  else if (word === "v") group.hidden = number !== 0;
  else if (word === "deleted") group.deleted = number !== 0;
  else if (word === "super") group.script = number === 0 ? undefined : "raised";
  else if (word === "sub") group.script = number === 0 ? undefined : "lowered";
  else if (word === "nosupersub") group.script = undefined;
  else if (word === "f") group.font = fonts.get(number ?? 0);
  else if (word === "uc") group.spare = number ?? 1;
  else if (DATA.has(word)) group.isData = true;
}

export function shownRtf(bytes: Buffer): Buffer {
  const rtf = bytes
    .toString("latin1")
    .replace(SYMBOL_FIELD, (_, code: string, font: string) => unicode(symbolOf(font, Number(code))));
  const entries = rtf.matchAll(/\\f(\d+)(?:\\[a-z]+-?\d* ?|\{\\\*[^{}]{0,99}\}){1,20}([\w ]{1,20})[;{]/g);
  const fonts = new Map(Array.from(entries, ([, id, name = ""]) => [Number(id), name.trim()]));
  const pieces: string[] = [];
  const outer: Group[] = [];
  let group: Group = { spare: 1 };
  let done = 0;

  const tokens = new RegExp(TOKEN);
  const skipSpare = () => {
    const standIn = /[\r\n]*(?:\\'..|[^\\{}])/y;
    for (let spare = group.spare; spare > 0; spare--) {
      standIn.lastIndex = tokens.lastIndex;
      if (standIn.test(rtf)) tokens.lastIndex = standIn.lastIndex;
      else break;
    }
  };
  for (let match; (match = tokens.exec(rtf));) {
    const [token, word, digits, hex] = match;
    const number = digits === undefined ? undefined : Number(digits);
    if (token === "{") outer.push({ ...group });
    else if (token === "}") group = outer.pop() ?? group;
    else if (token === "\\*") group.isData = true;
    else if (word === "bin") tokens.lastIndex += Math.max(number ?? 0, 0);
    else if (word && !CHARACTERS.test(word)) obey(group, word, number, fonts);
    else if (!group.isData && !/^\\?[\r\n]/.test(token)) {
      if (word === "u") skipSpare();
      const { hidden, deleted, script, font } = group;
      if (!hidden && !deleted && !script && !isSymbolFont(font)) continue;
      let text = rtf.slice(match.index, tokens.lastIndex);
      const code = hex ? parseInt(hex, 16) : word === "u" ? (number ?? 0) & 0xffff : undefined;
      if (isSymbolFont(font) && code !== undefined) text = unicode(symbolOf(font, code));
      else if (isSymbolFont(font) && !token.startsWith("\\"))
        text = unicode(token.replace(/[^]/g, (char) => symbolOf(font, char.charCodeAt(0))));
      // A mark must not part the two bytes or halves of one character, so only ASCII, dashes and minus get one.
      if (script && (code === undefined || code < 0x40 || code === 0x2212))
        text = unicode(MARKS[script]) + text + unicode(MARKS.end);
      pieces.push(rtf.slice(done, match.index), hidden || deleted ? "{}" : text);
      done = tokens.lastIndex;
    }
  }
  return Buffer.from(pieces.join("") + rtf.slice(done), "latin1");
}
