import type { Quad } from "@rdfjs/types";
import { DataFactory } from "n3";
import { defineStep, type StepFile } from "../../pipeline/define/step.js";
import { RDF_TYPES, TYPES } from "../media-type/names.js";
import { baseOf } from "../structured/base-iri.js";
import { type Batches, counted, limitOf } from "../structured/limits.js";
import { LIMITS, type RdfParams, rdfParams } from "./params.js";

async function read(file: StepFile, params: RdfParams): Promise<Batches> {
  const { textOf, unpacked } = await import("./content.js");
  const format = file.mediaType.replace(/\+gzip$/, "");
  const bytes = unpacked(file, limitOf(params, "max_unpacked_size"));
  const options = {
    base: baseOf(file, params),
    depth: limitOf(params, "max_depth"),
    term: limitOf(params, "max_term_size"),
  };
  if (format === TYPES.jsonld) return (await import("./json-ld.js")).readJsonLd(bytes, params, options);
  if (format === TYPES.rdf) return (await import("./rdf-xml.js")).readRdfXml(textOf(bytes), options);
  return (await import("./turtle.js")).readTurtle(textOf(bytes), format, options);
}

function* triplesOf(quads: Iterable<Quad>): Iterable<Quad> {
  for (const quad of quads) {
    yield quad.graph.termType === "DefaultGraph"
      ? quad
      : DataFactory.quad(quad.subject, quad.predicate, quad.object);
  }
}

async function* withoutGraphs(batches: Batches): Batches {
  for await (const batch of batches) yield triplesOf(batch);
}

export default defineStep<RdfParams>({
  type: "rdf",
  version: "1",
  accepts: RDF_TYPES.flatMap((type) => [type, `${type}+gzip`]),
  params: rdfParams,
  files: ["contexts"],
  settings: LIMITS,

  async check({ contexts }) {
    if (Object.keys(contexts).length > 0) await (await import("../json/contexts.js")).readContexts(contexts);
  },

  // The engine names blank nodes, keeps quads out of provenance graphs, and drops all if the reader throws.
  async run({ file, params }) {
    limitOf(params, "max_size")(file.size);
    const batches = await read(file, params);
    return { quads: counted(params.keep_graphs ? batches : withoutGraphs(batches), params) };
  },
});
