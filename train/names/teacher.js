// What dslim/bert-base-NER knows of single words: their vectors, and what it takes each capitalised one for.
import { createHash } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const WIDTH = 768;
const BATCH = 12;

const networkPath = (folder) => join(folder, "onnx", "model_quantized.onnx");

/** From token to id. */
export const vocabularyOf = (folder) =>
  new Map(Object.entries(JSON.parse(readFileSync(join(folder, "tokenizer.json"), "utf8")).model.vocab));

/** The fields of a Protocol Buffers message that have a length, as [number, bytes]. */
function* fieldsOf(bytes) {
  let at = 0;
  const varint = () => {
    let value = 0;
    for (let scale = 1; ; scale *= 128) {
      value += (bytes[at] & 127) * scale;
      if (bytes[at++] < 128) return value;
    }
  };
  while (at < bytes.length) {
    const tag = varint();
    const size = { 1: 8, 5: 4 }[tag & 7] ?? varint();
    if ((tag & 7) === 2) yield [tag >> 3, bytes.subarray(at, at + size)];
    if ((tag & 7) !== 0) at += size;
  }
}

/** Gives the input embedding of a token's id, unscaled. In ONNX, field 7 is the graph, 5 a tensor and 9 its data. */
export function embeddingsOf(folder) {
  const field = (bytes, number) => [...fieldsOf(bytes)].filter(([at]) => at === number).map(([, one]) => one);
  const size = vocabularyOf(folder).size * WIDTH;
  const table = field(field(readFileSync(networkPath(folder)), 7)[0], 5)
    .flatMap((tensor) => field(tensor, 9))
    .find(({ length }) => length === size);
  if (!table) throw new Error(`${networkPath(folder)} has no 8-bit table of embeddings`);
  return (id) => Float32Array.from(table.subarray(id * WIDTH, (id + 1) * WIDTH));
}

/** For each word, the chances of PER, ORG, LOC, MISC and O in "with WORD." It takes a minute or two, so it is cached. */
export async function guessesOf(folder, words) {
  const digest = createHash("sha256")
    .update(readFileSync(networkPath(folder)))
    .update(words.join())
    .digest("hex");
  const cache = join(tmpdir(), `quadmill-guesses-${digest.slice(0, 16)}.json`);
  if (existsSync(cache)) return JSON.parse(readFileSync(cache, "utf8"));

  const { AutoModelForTokenClassification, Tensor } = await import("@huggingface/transformers");
  const network = await AutoModelForTokenClassification.from_pretrained(folder, {
    dtype: "q8",
    session_options: { intraOpNumThreads: 1 },
  });
  const vocabulary = vocabularyOf(folder);
  const labels = Object.values(network.config.id2label).map((label) => label.replace(/^[BI]-/, ""));
  const guesses = [];
  for (let from = 0; from < words.length; from += BATCH) {
    const batch = words.slice(from, from + BATCH);
    const tokens = ["[CLS]", ...batch.flatMap((word) => ["with", word, "."]), "[SEP]"];
    const ids = BigInt64Array.from(tokens, (token) => BigInt(vocabulary.get(token)));
    const tensor = (data) => new Tensor("int64", data, [1, ids.length]);
    const { logits } = await network({ input_ids: tensor(ids), attention_mask: tensor(ids.map(() => 1n)) });
    for (const index of batch.keys()) {
      const at = (index * 3 + 2) * labels.length;
      const odds = Array.from(logits.data.subarray(at, at + labels.length), Math.exp);
      const share = (test) => odds.reduce((sum, one, id) => sum + (test(labels[id]) ? one : 0), 0);
      guesses.push(
        ["PER", "ORG", "LOC", "MISC", "O"].map(
          (type) => share((label) => label === type) / share(() => true),
        ),
      );
    }
  }
  writeFileSync(cache, JSON.stringify(guesses));
  return guesses;
}
