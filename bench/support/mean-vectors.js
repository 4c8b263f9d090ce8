// A step that stands in for `embed`, which would need hours: a chunk's vector is the mean of its lines' real vectors.
import { defineStep } from "quadmill";
import { answersByText } from "../../dist/pipeline/define/by-text.js";
import { topicOf } from "../../dist/steps/embed/params.js";
import { meanVector, MODEL, sentenceVectors } from "./sentences.js";

let sentences;

export default defineStep({
  type: "mean-vectors",
  takes: ["chunks"],
  async run({ inputs, ask }) {
    const vectors = await (sentences ??= sentenceVectors());
    const vectorOf = (text) =>
      meanVector(
        text
          .split("\n")
          .slice(2)
          .map((line) => vectors.get(line)),
      );
    await answersByText(
      ask,
      Object.values(inputs)[0].chunks.map(({ text }) => text),
      {
        topic: topicOf({ model: MODEL }),
        batchSize: 1000,
        concurrency: 1,
        compute: async (texts) => texts.map(vectorOf),
      },
    );
  },
});
