// Keys, titles and messages come from other people's files. A terminal would obey their escape sequences,
// and bidirectional controls would make one name read as another.
const ACTIVE = /[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu;
const SHORT: Record<string, string> = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };

/** These escapes mean the same character inside a JSON or Turtle string. */
const escape = (char: string) => SHORT[char] ?? `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`;

/** The text on one line, with each control character spelled out. */
export const harmless = (text: string): string => text.replace(ACTIVE, escape);

/** Like `harmless`, but line breaks and tabs stay. */
export const harmlessLines = (text: string): string =>
  text.replace(ACTIVE, (char, at: number) =>
    char === "\n" || char === "\t" || text.startsWith("\r\n", at) ? char : escape(char),
  );
