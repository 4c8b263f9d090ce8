// What a reader of rows leaves out of a file, or has doubts about.
import { z } from "zod";
import { PermanentError } from "../../errors.js";
import { QuadBatches } from "../../pipeline/define/many-quads.js";
import type { StepContext } from "../../pipeline/define/step.js";
import { NotRead } from "../../pipeline/define/unread.js";

export interface Problem {
  code: string;
  message: string;
}

export const rowParams = {
  nulls: z
    .array(
      z.union([z.string(), z.number().transform(String)], { error: 'expected text; write NULL as "NULL"' }),
    )
    .default([]),
  max_bad_rows: z.number().int().nonnegative().default(0),
};

export class Omissions {
  readonly unread: StepContext["unread"];
  readonly warn: StepContext["warn"];
  readonly #maxBadRows: number;
  #badRows = 0;

  constructor({ unread, warn, params }: StepContext<{ max_bad_rows: number }>) {
    [this.unread, this.warn, this.#maxBadRows] = [unread, warn, params.max_bad_rows];
  }

  /** Throws if there are too many. Otherwise the caller skips the row. */
  badRow(part: string, { code, message }: Problem): void {
    const allowed = this.#maxBadRows;
    if (++this.#badRows <= allowed) return this.unread({ part, code, message });
    const advice =
      allowed === 0 ? "To skip such rows, set max_bad_rows." : `That is more than max_bad_rows, ${allowed}.`;
    throw new PermanentError(code, `${part}: ${message} ${advice}`);
  }
}

/**
 * For a file that may not be meant for the step, or of a kind that an earlier release passed over. If it can't be read,
 * it is unread, and does not fail a run that used to succeed.
 */
export function orUnread({ batches }: QuadBatches): QuadBatches {
  async function* forgiving() {
    try {
      yield* batches;
    } catch (error) {
      throw error instanceof PermanentError ? new NotRead(error.code, error.message) : error;
    }
  }
  return new QuadBatches(forgiving());
}
