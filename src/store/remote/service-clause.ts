// Servers disagree on where a query's tokens, strings and comments begin: one needs no space around a keyword,
// another expands \u escapes first. So this looks for the shape of a SERVICE clause everywhere in the text,
// strings included, and when in doubt says that there is one.

const GAP = "(?:\\s|#[^\\r\\n]*)*";
const ENDPOINT =
  "<[^<>]*>|[?$][\\w\\u0080-\\uffff]+|[\\w.\\u0080-\\uffff-]*:(?:[\\w.:%\\u0080-\\uffff-]|\\\\.)*";
/** What follows the keyword. It always matches, so the regular expression never backtracks into a comment. */
const TAIL = new RegExp(`${GAP}(?:silent${GAP})?(?:(${ENDPOINT})${GAP}|[\\w.\\u0080-\\uffff-]*)`, "iy");
const VARIABLE_OR_KEYWORD = /(?<!\\)[?$]\w+|service/gi;
/** Characters to look at before giving up, which keeps the search linear. */
const EFFORT = 20_000_000;

export function mayCallService(sparql: string): boolean {
  const expand = (escape: string) => {
    const code = parseInt(escape.replace(/^\\u+/i, ""), 16);
    return code <= 0x10ffff ? String.fromCodePoint(code) : escape;
  };
  const readings = [
    sparql,
    sparql.replace(/\\u+[\da-fA-F]{4}|\\U[\da-fA-F]{8}/g, expand),
    sparql.replace(/\\\\|\\u+[\da-fA-F]{4}/g, expand),
    sparql.replace(/\\\\|\\u+[\da-fA-F]{4}|\\U[\da-fA-F]{8}/g, expand),
  ];
  return [...new Set(readings)].some(hasClause);
}

function hasClause(text: string): boolean {
  let effort = 0;
  for (const { 0: word, index } of text.matchAll(VARIABLE_OR_KEYWORD)) {
    if (/^[?$]/.test(word)) continue;
    TAIL.lastIndex = index + word.length;
    const tail = TAIL.exec(text);
    effort += tail?.[0].length ?? 0;
    if (effort > EFFORT || (tail?.[1] !== undefined && text[TAIL.lastIndex] === "{")) return true;
  }
  return false;
}
