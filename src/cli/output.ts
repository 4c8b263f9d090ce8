// Results go to standard output; progress, warnings and errors to standard error.
import { codeOf, messageOf, QuadmillError } from "../errors.js";
import { harmless, harmlessLines } from "./harmless.js";

// A failed write is handled in its callback. Without a listener it would also end the process.
process.stdout.on("error", () => undefined);
process.stderr.on("error", () => undefined);

let readerGone = false;
let progressShown = false;

function clearProgress(): void {
  if (progressShown) process.stderr.write("\r\x1b[K");
  progressShown = false;
}

/** Resolves to false once nobody reads any more, as after `| head`. A file or a pipe gets the exact text. */
export function write(text: string): Promise<boolean> {
  if (readerGone) return Promise.resolve(false);
  clearProgress();
  return new Promise((resolve, reject) => {
    process.stdout.write(process.stdout.isTTY ? harmlessLines(text) : text, (cause) => {
      readerGone ||= codeOf(cause) === "EPIPE";
      if (!cause || readerGone) resolve(!readerGone);
      else
        reject(new QuadmillError("output_failed", `cannot write the output: ${messageOf(cause)}`, { cause }));
    });
  });
}

export async function writeAll(pieces: AsyncIterable<string> | Iterable<string>): Promise<void> {
  for await (const piece of pieces) if (!(await write(piece))) return;
}

/** Lines for people to read. */
export const print = (...lines: string[]): Promise<boolean> =>
  write(lines.map((line) => `${harmless(line)}\n`).join(""));

/** One value a line. */
export const printJson = (value: unknown): Promise<boolean> => print(JSON.stringify(value));

export function note(text: string): void {
  clearProgress();
  process.stderr.write(`${text}\n`);
}

export const warn = (message: string): void => note(`quadmill: warning: ${harmless(message)}`);

/** One line that is drawn over the last, on a terminal only. Any other output clears it. */
export function showProgress(line: string): void {
  if (!process.stderr.isTTY) return;
  process.stderr.write(`\r\x1b[K${harmless(line).slice(0, (process.stderr.columns || 80) - 1)}`);
  progressShown = true;
}
