// The file as a step sees it.
import { createReadStream } from "node:fs";
import { readFile } from "node:fs/promises";
import { Readable } from "node:stream";
import { PermanentError } from "../../errors.js";
import { fileIri } from "../../rdf/iri.js";
import type { StepFile } from "../define/step.js";
import type { Work } from "../executor.js";

// Reading an undeclared field throws. If it were undefined, it could reach the graph as the text "undefined".
const UNDECLARED = {};
for (const [key, trait] of Object.entries({ key: "name", name: "name", metadata: "metadata" })) {
  const message = `the step read file.${key}, so its definition needs reads: ["${trait}"].`;
  Object.defineProperty(UNDECLARED, key, {
    get() {
      throw new PermanentError("undeclared_read", message);
    },
  });
}

export function stepFile(file: Work["file"], fetch: () => Promise<Uint8Array | { path: string }>): StepFile {
  async function* chunks() {
    const content = await fetch();
    if ("path" in content) yield* createReadStream(content.path);
    else if (content.length > 0) yield Buffer.from(content);
  }
  const given = {
    __proto__: UNDECLARED,
    // Copies, so that no step can change what another reads.
    ...(file.metadata ? structuredClone(file) : file),
    iri: fileIri(file.sha256),
    async bytes() {
      const content = await fetch();
      return "path" in content ? readFile(content.path) : Buffer.from(content);
    },
    content: fetch,
    stream: () => Readable.from(chunks(), { objectMode: false }),
  };
  return Object.defineProperty(given, "content", { enumerable: false });
}
