// A vector as it is kept: 32-bit floats, and of length 1, so that a dot product is a cosine.

export function packVector(values: ArrayLike<number>): Buffer {
  const vector = Float32Array.from(values);
  const length = Math.sqrt(dot(vector, vector)) || 1;
  return Buffer.from(vector.map((value) => value / length).buffer);
}

export function unpackVector(data: Buffer): Float32Array {
  const aligned = data.byteOffset % 4 === 0 ? data : new Uint8Array(data);
  return new Float32Array(aligned.buffer, aligned.byteOffset, aligned.length >> 2);
}

export function dot(a: Float32Array, b: Float32Array): number {
  let sum = 0;
  for (let index = 0; index < a.length; index++) sum += a[index]! * b[index]!;
  return sum;
}
