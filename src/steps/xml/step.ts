import { defineStep } from "../../pipeline/define/step.js";
import { TYPES } from "../media-type/names.js";
import { counted } from "../structured/limits.js";
import { checkMapping } from "../structured/mapping/construct.js";
import { orUnread } from "../structured/omissions.js";
import { type XmlParams, xmlParams } from "./params.js";
import { readXmlRecords } from "./read.js";

export default defineStep<XmlParams>({
  type: "xml",
  version: "1",
  accepts: [TYPES.xml],
  accepts_included: [TYPES.txt, TYPES.gz, TYPES.svg, TYPES.rdf],
  params: xmlParams,
  files: ["mapping"],
  settings: ["max_size", "max_unpacked_size", "max_depth", "max_quads"],

  check: ({ mapping }) => checkMapping(mapping),

  run(context) {
    const quads = counted(readXmlRecords(context), context.params);
    return { quads: context.file.mediaType === TYPES.xml ? quads : orUnread(quads) };
  },
});
