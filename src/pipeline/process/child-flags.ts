import { totalmem } from "node:os";

/** So that the watchdog's limit is reached before V8's own, which would look like a crash. */
export const CHILD_FLAGS = [`--max-old-space-size=${Math.ceil(totalmem() / 2 ** 20)}`];
