import { decode } from "./decode.js";
import type { Reader } from "./reading.js";

export const readPlain: Reader = (bytes, _type, { params }) => ({
  parts: [{ text: decode(bytes, params.encoding), plain: true }],
  metadata: {},
});
