import { DataFactory } from "n3";
import { PermanentError } from "../../errors.js";
import { defineStep } from "../../pipeline/define/step.js";
import { qm, xsd } from "../../rdf/vocabulary.js";
import { LIMITS, type TextParams, textParams } from "./params.js";
import { read, READABLE_TYPES } from "./read.js";
import { enforce, isOptional } from "./reading.js";
import type { TextValue } from "./value.js";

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

  async run({ file, params, signal, unread = () => undefined }) {
    let value: TextValue;
    try {
      enforce(params, "max_size", file.size, `the file has ${file.size} bytes`);
      const reading = {
        params,
        signal,
        unread,
        isUnpacked: file.isUnpacked,
        unpackedBytes: 0,
        attachmentDepth: 0,
      };
      value = await read(await file.bytes(), file.mediaType, reading);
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
