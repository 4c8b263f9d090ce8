// The step's side of keeping answers by text.
import { sha256 } from "../hash.js";
import type { Ask } from "./questions.js";

/** Keeps one reply to a few megabytes, even of long vectors. */
const RECALL_BATCH = 128;

export interface Computation {
  topic: string;
  /** How many texts go to one `compute`, and how many of those run at once. */
  batchSize: number;
  concurrency: number;
  /** An answer for each text, in order. */
  compute: (texts: string[]) => Promise<Buffer[]>;
}

/** An answer for each text. Only those that this step has not kept, for any file, are computed. */
export async function answersByText(
  ask: Ask,
  texts: string[],
  { topic, batchSize, concurrency, compute }: Computation,
): Promise<Buffer[]> {
  const distinct = [...new Set(texts)];
  const answers = new Map<string, Buffer>();
  for (let start = 0; start < distinct.length; start += RECALL_BATCH) {
    const batch = distinct.slice(start, start + RECALL_BATCH);
    const kept = await ask({ kind: "recall", topic, hashes: batch.map((text) => sha256(text)) });
    kept.forEach(
      (answer, index) => answer !== null && answers.set(batch[index]!, Buffer.from(answer, "base64")),
    );
  }

  const missing = distinct.filter((text) => !answers.has(text));
  const errors: unknown[] = [];
  const work = async () => {
    while (missing.length > 0 && errors.length === 0) {
      const batch = missing.splice(0, batchSize);
      const computed = await compute(batch);
      batch.forEach((text, index) => answers.set(text, computed[index]!));
      await ask({
        kind: "keep",
        topic,
        answers: batch.map((text, index) => [sha256(text), computed[index]!.toString("base64")]),
      });
    }
  };
  // After a failure, the calls under way are still waited for and kept: they are paid for either way.
  await Promise.all(Array.from({ length: concurrency }, () => work().catch((error) => errors.push(error))));
  if (errors.length > 0) throw errors[0];
  return texts.map((text) => answers.get(text)!);
}
