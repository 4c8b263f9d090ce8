// How a step says what it left out of a file.
import { z } from "zod";
import { PermanentError } from "../../errors.js";

/** Only `name` may quote the document, since the rest always reaches manifests and the graph. */
export interface Unread {
  /** Where in the file, such as "line 12" or "sheet 3". Left out, it is the whole file. */
  part?: string;
  /** The part's own name. It is left out where the step's value is never stored. */
  name?: string;
  /** Stable, in lower case, such as "bad_row". */
  code: string;
  /** Why, and what would get it read. */
  message: string;
  /** @internal Set by `warn`: the part was read, so this is only a warning. */
  kept?: true;
}

/** Thrown by a built-in step, even while it gives quads: it then gives none, and the whole file is unread. */
export class NotRead extends PermanentError {}

const MAX_LISTED = 100;
const MAX_WARNINGS = 20;

const unreadSchema = z.object({
  part: z.string().min(1).optional(),
  name: z.string().optional(),
  code: z.string().regex(/^[a-z][a-z0-9_]{0,63}$/),
  message: z.string().min(1),
  kept: z.literal(true).optional(),
});

/** What one step has said of one file. Past the first hundred, parts are only counted. */
export class UnreadList {
  readonly #listed: Unread[] = [];
  #more = 0;
  #warnings = 0;

  readonly add = (unread: Unread): void => {
    if (!unread?.kept && this.#listed.length - Math.min(this.#warnings, MAX_WARNINGS) === MAX_LISTED)
      return void this.#more++;
    const { data } = unreadSchema.safeParse(unread);
    if (!data) {
      const message = "unread() takes { code, message } and optionally a part, with a code in lower case.";
      throw new PermanentError("invalid_output", message);
    }
    this.#listed.push(data);
  };

  readonly warn = (warning: Unread): void => {
    if (this.#warnings++ < MAX_WARNINGS) this.add({ ...warning, kept: true });
  };

  all(): Unread[] | undefined {
    if (this.#more === 0) return this.#listed.length > 0 ? this.#listed : undefined;
    const message = `only the first ${MAX_LISTED} are listed.`;
    return [...this.#listed, { part: `${this.#more} more`, code: "more_unread", message }];
  }
}

export const unreadText = ({ part, message }: Unread): string =>
  part === undefined ? message : `${part}: ${message}`;
