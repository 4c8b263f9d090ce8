// The weights of a linear model over hashed features: a row for each hash, a column for each class, a byte for each weight.
import { readFileSync } from "node:fs";
import { packageFile } from "../../package-file.js";

const HEADER_BYTES = 8;

export interface Weights {
  /** The number of rows is a power of two. */
  values: Int8Array | Float32Array;
  columns: number;
  /** What a value is multiplied by. */
  scale: number;
}

/** Of a file in the package's models/. */
export const modelUrl = (name: string): URL => packageFile(`models/${name}`);

/** The score of each class. */
export function scoresOf({ values, columns, scale }: Weights, features: ArrayLike<number>): number[] {
  const scores = new Array<number>(columns).fill(0);
  const mask = values.length / columns - 1;
  for (let at = 0; at < features.length; at++) {
    const row = ((features[at] as number) & mask) * columns;
    for (let column = 0; column < columns; column++)
      scores[column] = (scores[column] as number) + (values[row + column] as number) * scale;
  }
  return scores;
}

/** The bytes of a file of weights. */
export function packWeights(values: Float32Array, columns: number): Buffer {
  const scale = values.reduce((most, value) => Math.max(most, Math.abs(value)), 1e-9) / 127;
  const header = Buffer.alloc(HEADER_BYTES);
  header.writeUInt32LE(columns, 0);
  header.writeFloatLE(scale, 4);
  return Buffer.concat([
    header,
    Buffer.from(Int8Array.from(values, (one) => Math.round(one / scale)).buffer),
  ]);
}

export function readWeights(name: string): Weights {
  const bytes = readFileSync(modelUrl(name));
  const values = new Int8Array(bytes.buffer, bytes.byteOffset + HEADER_BYTES, bytes.length - HEADER_BYTES);
  return { values, columns: bytes.readUInt32LE(0), scale: bytes.readFloatLE(4) };
}
