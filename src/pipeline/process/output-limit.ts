// How much one step may give for one file.
import { codeOf, PermanentError } from "../../errors.js";
import type { Statement } from "../../rdf/statement.js";

const FLOOR_BYTES = 20_000_000;
const TIMES_THE_FILE = 500;
const TIMES_A_GZIPPED_FILE = 1000;

/**
 * When a real file gives much more output than its size, that output is many short statements. Long
 * statements mean that a long name or text is being repeated, which slows every query and index. So
 * characters past this length count extra.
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

  /**
   * Counts one member of the value, as `JSON.stringify` visits it. Members nested in it are counted when
   * visited.
   */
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

/**
 * Makes an error permanent if it comes from JavaScript's own limits on size, which the file would hit on
 * every attempt.
 */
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
