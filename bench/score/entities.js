// Exact span and class. Each sentence is a file of its own, so no name is helped by the rest of its article.
import { chunkAfter, measureParts, rowsThrough } from "./harness.js";

const CLASSES = { PER: "Person", ORG: "Organization", LOC: "Place" };

export async function scoreEntities(records, params) {
  const rows = await rowsThrough(
    [
      chunkAfter("text"),
      { id: "entities", type: "entities", after: ["chunk"], params: { ...params, mentions: true } },
    ],
    records.map(({ text }) => text),
    "?mention qm:chunk ?chunk ; qm:start ?start ; qm:end ?end ; qm:entity/a ?class .",
  );
  return measureParts(
    records.map(({ doc, text, entities }, index) => {
      // The graph counts code points in the chunk, and the gold data UTF-16 units in the sentence.
      const offset = (content, points) =>
        text.indexOf(content) + [...content].slice(0, Number(points)).join("").length;
      const found = rows[index]
        .filter((row) => row.class.startsWith("https://schema.org/"))
        .map((row) => [
          offset(row.content, row.start),
          offset(row.content, row.end),
          row.class.split("/").at(-1),
        ]);
      const right = entities
        .filter(({ label }) => label in CLASSES)
        .map(({ start, end, label }) => [start, end, CLASSES[label]]);
      return {
        number: Number(doc.replace(/\D/g, "")),
        found: new Set(found.map(String)),
        right: new Set(right.map(String)),
      };
    }),
  );
}
