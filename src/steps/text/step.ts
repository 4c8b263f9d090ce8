import { DataFactory } from "n3";
import { PermanentError } from "../../errors.js";
import { defineStep, type StepFile } from "../../pipeline/define/step.js";
import { qm, xsd } from "../../rdf/vocabulary.js";
import { OpenFiles } from "../structured/bytes.js";
import { LIMITS, type TextParams, textParams } from "./params.js";
import { read, READABLE_TYPES, readInPieces, TYPES_IN_PIECES } from "./read.js";
import { enforce, isOptional, type Reading } from "./reading.js";
import type { TextValue } from "./value.js";

const LARGE_BYTES = 1_000_000;

async function readFile(file: StepFile, reading: Reading): Promise<TextValue> {
  if (file.size < LARGE_BYTES || !TYPES_IN_PIECES.includes(file.mediaType))
    return read(await file.bytes(), file.mediaType, reading);
  const open = new OpenFiles(reading.tempPath);
  try {
    return await readInPieces(await open.bytesOf(file), file.mediaType, reading);
  } finally {
    open.close();
  }
}

export default defineStep<TextParams, TextValue>({
  type: "text",
  version: "2",
  accepts: READABLE_TYPES,
  params: textParams,
  settings: LIMITS,
  gives: "text",

  async check({ ocr, ocr_languages, encoding }) {
    if (encoding !== undefined) (await import("./decode.js")).checkEncoding(encoding);
    if (ocr) await (await import("./ocr.js")).checkTesseract(ocr_languages);
  },

  async run({ file, params, signal, tempPath, unread = () => undefined }) {
    let value: TextValue;
    try {
      enforce(params, "max_size", file.size, `the file has ${file.size} bytes`);
      const reading = {
        params,
        signal,
        tempPath,
        unread,
        isUnpacked: file.isUnpacked,
        unpackedBytes: 0,
        attachmentDepth: 0,
      };
      value = await readFile(file, reading);
    } catch (error) {
      if (!(error instanceof PermanentError && isOptional(file.mediaType))) throw error;
      unread({ code: error.code, message: error.message });
      return { value: { parts: [], metadata: {} } };
    }
    const needsOcr = DataFactory.quad(
      DataFactory.namedNode(file.iri),
      DataFactory.namedNode(qm("needsOcr")),
      DataFactory.literal("true", DataFactory.namedNode(xsd("boolean"))),
    );
    return { value, quads: value.needsOcr ? [needsOcr] : [] };
  },
});
