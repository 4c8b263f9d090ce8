import { z } from "zod";
import { BYTES, MS, pattern } from "./units.js";

function quantity(units: object, error: string) {
  return z.union([z.number().nonnegative({ error }), z.string().regex(pattern(units), { error })], { error });
}

export const duration = quantity(MS, 'expected a duration such as "500ms", "5s", "10m", "2h" or "7d"');
export const size = quantity(BYTES, 'expected a size such as "500KB", "200MB" or "1GiB"');
