// Runs the document steps on bytes, as the engine would.
import { createHash } from "node:crypto";
import { Readable } from "node:stream";
import chunk from "../../src/steps/chunk/step.js";
import { mediaTypeOf, SNIFF_BYTES } from "../../src/steps/media-type.js";
import text from "../../src/steps/text/step.js";

export function fileOf(name: string, content: string | Uint8Array) {
  const bytes = Buffer.from(content);
  const sha256 = createHash("sha256").update(bytes).digest("hex");
  const [head, tail] = [bytes.subarray(0, SNIFF_BYTES), bytes.subarray(-SNIFF_BYTES)];
  return {
    iri: `urn:sha256:${sha256}`,
    sha256,
    mediaType: mediaTypeOf({ name, size: bytes.length, head, tail }),
    size: bytes.length,
    bytes: async () => bytes,
    content: async () => bytes,
    stream: () => Readable.from([bytes]),
  };
}

export async function runStep(step, file, inputs = {}, params = {}) {
  const signal = new AbortController().signal;
  const unread = [];
  const context = { id: step.type, file, inputs, signal, unread: (each) => unread.push(each) };
  const output = await step.run({ ...context, params: step.params.parse(params) });
  return { value: output?.value, quads: [...(output?.quads ?? [])], ...(unread.length > 0 && { unread }) };
}

export const read = async (name: string, content: string | Uint8Array, params = {}) =>
  (await runStep(text, fileOf(name, content), {}, params)).value;

export const textOf = async (name: string, content: string | Uint8Array, params = {}) =>
  (await read(name, content, params)).parts.map((part) => part.text).join("\n\n");

export const chunksOf = async (value, params = {}) =>
  (await runStep(chunk, fileOf("a", "a"), { earlier: value }, params)).value.chunks;
