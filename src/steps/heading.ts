const MAX_HEADING_CHARS = 200;

/** A Markdown heading's words without their marks, cut short if a whole paragraph was styled as one. */
export function headingText(markdown: string): string {
  const words = markdown
    .slice(0, 10 * MAX_HEADING_CHARS)
    .replace(/\s#+\s*$/, "")
    .replace(/!?\[([^[\]]*)\]\([^()]*\)|\[\^[^[\]]*\]|<\/?(?:a|u|b|i|em|strong|span|su[bp])\b[^<>]*>/g, "$1")
    .replace(/\\([!-/:-@[-`{-~])|\*+|`+|~~|(?<![\p{L}\d])_+|_+(?![\p{L}\d])/gu, "$1")
    .replace(/\s+/g, " ")
    .trim();
  return [...words].slice(0, MAX_HEADING_CHARS).join("").trimEnd();
}
