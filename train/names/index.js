// Makes models/names.bin. With --tune it leaves out the tuning documents too, and prints its scores on them.
import { writeFileSync } from "node:fs";
import { namesByTagger } from "#dist/steps/entities/names/learned/tagger.js";
import { modelUrl, packWeights } from "#dist/steps/learned/weights.js";
import { seeded } from "../random.js";
import { SOURCES } from "./documents.js";
import { examplesOf } from "./examples.js";
import { fit } from "./fit.js";
import { inventedDocuments, variants } from "./invented.js";

/** Web text is the scarcest, and the nearest to what users have. */
const WEIGHTS = {
  ewt: 2,
  wikigold: 1.5,
  redocred: 0.7,
  presidio: 0.5,
  core: 1,
  knowledgenet: 0.5,
};

function report(documents) {
  for (const source of ["ewt", "wikigold", "redocred"]) {
    let [hits, found, right] = [0, 0, 0];
    for (const { text, names } of documents.filter((one) => one.source === source)) {
      const keys = (some) =>
        some
          .filter(({ kind }) => kind && kind !== "Other")
          .map(({ start, end, kind }) => `${start} ${end} ${kind}`);
      const [gold, ours] = [keys(names), keys(namesByTagger([text])[0])];
      hits += ours.filter((key) => gold.includes(key)).length;
      [found, right] = [found + ours.length, right + gold.length];
    }
    const shares = [hits / found, hits / right, (2 * hits) / (found + right)].map((share) =>
      (100 * share).toFixed(1),
    );
    console.log(`${source}: precision ${shares[0]}, recall ${shares[1]}, F1 ${shares[2]}`);
  }
}

export default function trainNames({ data, tune }) {
  const random = seeded(1);
  const all = Object.values(SOURCES).flatMap((read) => read(data));
  const gold = all
    .filter(
      ({ part, partial, names }) =>
        (part === "training" || (part === "tuning" && !tune)) && (!partial || names.length > 0),
    )
    .map((document) => ({ ...document, weight: WEIGHTS[document.source] }));
  const documents = [...gold, ...variants(gold, random), ...inventedDocuments(gold, random)];
  const weights = fit(
    documents.flatMap((document) => [...examplesOf(document)]),
    random,
  );
  writeFileSync(modelUrl("names.bin"), packWeights(weights.values, weights.columns));
  if (tune) report(all.filter(({ part }) => part === "tuning"));
}
