// Logistic regression by AdaGrad, with dropout of features.
import { articleHead, slotOf, SLOTS } from "../../dist/steps/relations/learned/model.js";

const MIN_PAIRS = 4;
const SETTINGS = { epochs: 7, rate: 0.1, dropout: 0.25, articleShare: 0.6 };

/** A feature of one or two pairs teaches little, and its weights would be noise to others in the same slots. */
function dropRareFeatures(examples) {
  const places = examples.flatMap((bag) => bag.places);
  const pairs = new Set(places.map(({ hashes }) => hashes));
  const counts = new Uint32Array(2 ** 24);
  for (const hashes of pairs) for (const hash of hashes) counts[hash >>> 8]++;
  const kept = new Map(
    Array.from(pairs, (hashes) => [hashes, hashes.filter((hash) => counts[hash >>> 8] >= MIN_PAIRS)]),
  );
  for (const place of places) place.hashes = kept.get(place.hashes);
}

export function learn(examples, random) {
  dropRareFeatures(examples);
  const { epochs, rate, dropout, articleShare } = SETTINGS;
  const weights = new Float32Array(SLOTS);
  const squares = new Float32Array(SLOTS).fill(0.2);
  const kept = new Int32Array(4096);

  const sumOf = (hashes, count, head, asArticle) => {
    let sum = 0;
    for (let at = 0; at < count; at++) {
      sum += weights[slotOf(hashes[at], head)];
      if (asArticle) sum += weights[slotOf(hashes[at], articleHead(head))];
    }
    return sum;
  };
  const nudge = (slot, gradient, step) => {
    squares[slot] += gradient * gradient;
    weights[slot] += (step * gradient) / Math.sqrt(squares[slot]);
  };
  const update = ({ hashes, head }, { isTrue, asArticle }, weight) => {
    let count = 0;
    for (const hash of hashes) if (!random.chance(dropout)) kept[count++] = hash;
    const sum = sumOf(kept, count, head, asArticle) / (1 - dropout);
    const gradient = weight * (Number(isTrue) - 1 / (1 + Math.exp(-sum)));
    if (Math.abs(gradient) < 1e-3) return;
    for (let at = 0; at < count; at++) {
      nudge(slotOf(kept[at], head), gradient, rate);
      if (asArticle) nudge(slotOf(kept[at], articleHead(head)), gradient, rate * articleShare);
    }
  };

  const easy = new Set();
  const order = [...examples];
  for (let epoch = 0; epoch < epochs; epoch++) {
    random.shuffle(order);
    for (const bag of order) {
      const { places, isTrue, weight, asArticle } = bag;
      // Most examples are plainly false. Once learned, they are looked at again only now and then.
      if (epoch % 3 !== 0 && easy.has(bag)) continue;
      if (!isTrue && places.every(({ hashes, head }) => sumOf(hashes, hashes.length, head, asArticle) < -6)) {
        easy.add(bag);
        continue;
      }
      if (!isTrue || places.length === 1) for (const place of places) update(place, bag, weight);
      else {
        // The likelier a place is to be the one that says so, the more it is taught.
        const odds = places.map(({ hashes, head }) =>
          Math.exp(sumOf(hashes, hashes.length, head, asArticle)),
        );
        const total = odds.reduce((sum, one) => sum + one);
        places.forEach((place, at) => update(place, bag, (weight * odds[at]) / total));
      }
    }
  }
  return weights;
}
