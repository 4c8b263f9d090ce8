// A ledger of many chunks with vectors. Each chunk is two real sentences, picked at random.
import { createHash } from "node:crypto";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { ingest } from "./measure.js";
import { sentenceVectors } from "./sentences.js";
import { fresh, kept } from "./tools.js";

const CHUNKS_IN_A_FILE = 500;

/** The text of chunk `n`, and which of the sentences it has. */
export function chunkOf(n, sentences) {
  const bytes = createHash("md5").update(String(n)).digest();
  const pair = [0, 4].map((at) => bytes.readUInt32LE(at) % sentences.length);
  return { pair, text: `# ${n}\n\n${sentences[pair[0]]}\n${sentences[pair[1]]}` };
}

export const vectorLedger = (count) =>
  kept(`vector-ledger-${count}`, async (dataDir) => {
    const sentences = [...(await sentenceVectors()).keys()];
    const [folder, config] = [fresh("vector-texts"), fresh("vectors.yaml")];
    mkdirSync(folder);
    for (let first = 0; first < count; first += CHUNKS_IN_A_FILE) {
      const texts = Array.from({ length: CHUNKS_IN_A_FILE }, (_, n) => chunkOf(first + n, sentences).text);
      writeFileSync(join(folder, `${first}.md`), texts.join("\n\n"));
    }
    const steps = [
      { id: "text", type: "text" },
      { id: "chunk", type: "chunk", after: ["text"] },
      { id: "embed", type: fileURLToPath(new URL("mean-vectors.js", import.meta.url)), after: ["chunk"] },
    ];
    const sources = [{ name: "texts", input_path: folder, pipeline: "vectors" }];
    writeFileSync(config, JSON.stringify({ sources, pipelines: { vectors: { steps } } }));
    await ingest(["--config", config, "--data-dir", dataDir]);
    rmSync(folder, { recursive: true });
  });
