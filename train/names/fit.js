// Fits the weights by AdaGrad, to the likelihood of all the readings that the labels allow.
import { chancesOf } from "#dist/steps/entities/names/learned/chances.js";

const ROWS = 2 ** 19;
const COLUMNS = 4;
const EPOCHS = 4;
const RATE = 0.05;
/** Each step hides this share of the features, so that no single word has to be known. */
const DROPOUT = 0.25;
const NEGLIGIBLE = 0.004;

export function fit(examples, random) {
  const values = new Float32Array(ROWS * COLUMNS);
  const squares = new Float32Array(ROWS * COLUMNS).fill(0.3);

  function step({ group, features, allowed, mayBeOutside, weight }) {
    const salt = random.below(2 ** 31);
    const hidden = (feature) => Math.imul(feature ^ salt, 0x9e3779b1) >>> 16 < DROPOUT * 2 ** 16;

    // Candidates share lists of features, so each list is summed once and updated once.
    const lists = new Map();
    const scores = features.map((ofCandidate) => {
      const total = [0, 0, 0, 0];
      for (const list of ofCandidate) {
        let sums = lists.get(list);
        if (!sums) {
          // The score of each class, then its gradient.
          lists.set(list, (sums = [0, 0, 0, 0, 0, 0, 0, 0]));
          for (let at = 0; at < list.length; at++) {
            if (hidden(list[at])) continue;
            const row = (list[at] & (ROWS - 1)) * COLUMNS;
            for (let column = 0; column < COLUMNS; column++) sums[column] += values[row + column];
          }
        }
        for (let column = 0; column < COLUMNS; column++) total[column] += sums[column];
      }
      return total;
    });

    const found = chancesOf(group, scores);
    const masked = scores.map((row, index) =>
      row.map((one, column) => ((allowed[index] >> column) & 1 ? one : -Infinity)),
    );
    const right = chancesOf(group, masked, mayBeOutside);
    for (const [index, ofCandidate] of features.entries()) {
      for (let column = 0; column < COLUMNS; column++) {
        const gradient = weight * (right[index][column] - found[index][column]);
        if (!(Math.abs(gradient) > NEGLIGIBLE)) continue;
        for (const list of ofCandidate) lists.get(list)[COLUMNS + column] += gradient;
      }
    }
    for (const [list, sums] of lists) {
      for (let column = 0; column < COLUMNS; column++) {
        const gradient = sums[COLUMNS + column];
        if (Math.abs(gradient) <= NEGLIGIBLE) continue;
        for (let at = 0; at < list.length; at++) {
          if (hidden(list[at])) continue;
          const cell = (list[at] & (ROWS - 1)) * COLUMNS + column;
          squares[cell] += gradient * gradient;
          values[cell] += (RATE * gradient) / Math.sqrt(squares[cell]);
        }
      }
    }
  }

  for (let epoch = 0; epoch < EPOCHS; epoch++) random.shuffle(examples).forEach(step);
  return { values: values.map((value) => value * (1 - DROPOUT)), columns: COLUMNS, scale: 1 };
}
