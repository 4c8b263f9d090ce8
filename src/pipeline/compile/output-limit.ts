// How much one step may give for one file.
import { codeOf, PermanentError } from "../../errors.js";
import type { Statement } from "../../rdf/statement.js";

const FLOOR_BYTES = 20_000_000;
const TIMES_THE_FILE = 500;
const TIMES_A_GZIPPED_FILE = 1000;

/**
 * Real files grow much only into many short statements. One that grows into long ones repeats a long name or
 * text, and costs every query and index that meets them.
 */
const LONG_STATEMENT_CHARS = 4000;
const LONG_STATEMENT_WEIGHT = 25;

const OUTPUT_LIMIT = "output_limit";

export class OutputLimit {
  private readonly maxBytes: number;
  private bytes = 0;

  /** `maxBytes` is the step's `max_output`, if it has one. */
  constructor(
    private readonly file: { size: number; mediaType: string },
    maxBytes?: number,
  ) {
    const times = file.mediaType.endsWith("gzip") ? TIMES_A_GZIPPED_FILE : TIMES_THE_FILE;
    this.maxBytes = maxBytes ?? FLOOR_BYTES + times * file.size;
  }

  countStatement({ length }: Statement): void {
    this.count(length + Math.max(0, length - LONG_STATEMENT_CHARS) * (LONG_STATEMENT_WEIGHT - 1));
  }

  /** One member of the value, as `JSON.stringify` meets it. What it holds is counted in its turn. */
  countMember(name: string, value: unknown): void {
    if (value === undefined) return;
    const chars =
      typeof value === "string" ? value.length : typeof value === "number" ? `${value}`.length : 0;
    this.count(name.length + chars + 2);
  }

  private count(bytes: number): void {
    if ((this.bytes += bytes) <= this.maxBytes) return;
    throw new PermanentError(
      OUTPUT_LIMIT,
      `the step's output passed its limit of ${Number((this.maxBytes / 1e6).toPrecision(3))} MB, for a file of ${this.file.size} bytes. Look for a long name or text that the file repeats, or raise the step's "max_output".`,
    );
  }
}

export const isOutputLimit = (error: unknown): boolean => codeOf(error) === OUTPUT_LIMIT;

/** JavaScript's own limits on size, which the same file would meet on every try. Other errors pass unchanged. */
export function permanentIfTooLarge(error: unknown): unknown {
  const tooLarge =
    codeOf(error) === "ERR_STRING_TOO_LONG" ||
    (error instanceof RangeError &&
      /^(Invalid string length|(Map|Set) maximum size exceeded)/.test(error.message));
  if (!tooLarge) return error;
  return new PermanentError(
    "over_limit",
    "the file gives a text or a list that is larger than Node.js can hold. Split it into smaller files.",
  );
}
