import { DataFactory } from "n3";
import { z } from "zod";
import { size } from "../../config/unit-schemas.js";
import { messageOf, PermanentError } from "../../errors.js";
import { defineStep, type StepFile } from "../../pipeline/define/step.js";
import { ROW_TYPE } from "../../row-type.js";
import { TYPES } from "../media-type/names.js";
import { baseIri, baseOf } from "../structured/base-iri.js";
import { lastIndexIn } from "../structured/bytes.js";
import { type Content, withContent } from "../structured/content.js";
import { type Batches, count, counted, limitOf, maxQuads } from "../structured/limits.js";
import { orUnread } from "../structured/omissions.js";
import { checkEncoding, decodeInPieces } from "../text/decode.js";
import { joined } from "../text/pieces.js";
import { readContext, readContexts } from "./contexts.js";
import { withDate } from "./dates.js";
import { checkContext, readRecords } from "./json-ld.js";
import { recordsOf, rowOf } from "./records.js";

const JSON_TYPES: string[] = [TYPES.json, TYPES.jsonl];
const TEXT_TYPES = [...JSON_TYPES, TYPES.txt, ROW_TYPE];

const jsonParams = z.strictObject({
  context: z.string({ error: "expected the path of a file that holds a JSON-LD context" }).min(1),
  contexts: z.record(z.string(), z.string().min(1)).default({}),
  base_iri: baseIri,
  encoding: z.string().optional(),
  max_size: size.default("200MB"),
  max_depth: count.default(500),
  max_quads: maxQuads,
});
type JsonParams = z.infer<typeof jsonParams>;

const optionsOf = async (params: JsonParams, base: string) => ({
  base,
  depth: limitOf(params, "max_depth"),
  context: await readContext(params.context),
  contexts: await readContexts(params.contexts),
});

async function* read({ bytes, mediaType }: Content, file: StepFile, params: JsonParams): Batches {
  if (!TEXT_TYPES.includes(mediaType))
    throw new PermanentError("not_json", `the file holds ${mediaType}, and no JSON.`);
  const isRow = mediaType === ROW_TYPE;
  const pieces = decodeInPieces(bytes, isRow ? "utf-8" : params.encoding);
  const records = isRow ? [rowOf(joined(pieces()))] : recordsOf(pieces, mediaType === TYPES.jsonl);
  const options = await optionsOf(params, baseOf(file, params));
  let mapped = false;
  for await (const batch of readRecords(records, options)) {
    const quads = Array.from(batch, ({ subject, predicate, object }) =>
      DataFactory.quad(subject, predicate, withDate(object, predicate.value)),
    );
    mapped ||= quads.length > 0;
    yield quads;
  }
  // A row may be NULL in all the columns that are mapped.
  if (mapped || (isRow && /:null[,}]/.test(joined(pieces()))) || lastIndexIn(bytes, '"') < 0) return;
  throw new PermanentError(
    "nothing_mapped",
    "the context maps none of the file's outermost keys. Map them, set @vocab, or leave the file out with the step's include.",
  );
}

export default defineStep<JsonParams>({
  type: "json",
  version: "1",
  accepts: JSON_TYPES,
  accepts_included: [TYPES.txt, TYPES.gz],
  params: jsonParams,
  files: ["context", "contexts"],
  settings: ["max_size", "max_depth", "max_quads"],

  async check(params) {
    if (params.encoding !== undefined) checkEncoding(params.encoding);
    const options = await optionsOf(params, "quadmill://file/");
    await checkContext(options).catch((error: unknown) => {
      throw new Error(`${params.context}: ${messageOf(error)}`, { cause: error });
    });
  },

  run(context) {
    const { file, params } = context;
    const quads = counted(
      withContent(context, (content) => read(content, file, params)),
      params,
    );
    return { quads: [...JSON_TYPES, ROW_TYPE].includes(file.mediaType) ? quads : orUnread(quads) };
  },
});
