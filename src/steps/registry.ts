import { packageFile } from "../package-file.js";
import type { Registry } from "../pipeline/define/step.js";

// Steps run in child processes, which load built code even when this file is run from src/.
const built = (path: string) => packageFile(`dist/steps/${path}`).href;

export const registry: Registry = {
  text: built("text/step.js"),
  metadata: built("metadata.js"),
  chunk: built("chunk/step.js"),
  passages: built("passages/step.js"),
  embed: built("embed/step.js"),
  relations: built("relations/step.js"),
  entities: built("entities/step.js"),
  resolve: built("resolve/step.js"),
  deidentify: built("privacy/deidentify.js"),
  pii: built("privacy/pii.js"),
  rdf: built("rdf/step.js"),
  unpack: built("unpack/step.js"),
  table: built("table/step.js"),
  json: built("json/step.js"),
  xml: built("xml/step.js"),
  shacl: built("shacl.js"),
};
