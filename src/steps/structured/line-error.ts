import { PermanentError } from "../../errors.js";

/** A parser's message, up to where it starts to quote the file: messages go into manifests and logs. */
export const unquoted = (message: string): string => message.replace(/(: | ?["'<])[^]*|\.$/, "");

export function syntaxError(line: number | undefined, cause: string): PermanentError {
  const where = line === undefined ? "" : `line ${line}: `;
  return new PermanentError(
    "syntax_error",
    `${where}${cause.replace(/\.$/, "")}. Fix the file; the next run will pick it up.`,
  );
}

export function lineBreaksIn(text: string, start = 0, end = text.length): number {
  let breaks = 0;
  for (let at = text.indexOf("\n", start); at >= 0 && at < end; at = text.indexOf("\n", at + 1)) breaks++;
  return breaks;
}
