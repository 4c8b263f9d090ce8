/** In points, with y upwards. */
export interface Box {
  left: number;
  right: number;
  bottom: number;
  top: number;
}

/** a, b, c, d, e and f of ISO 32000-1, 8.3.4. */
export type Matrix = readonly [number, number, number, number, number, number];

export const IDENTITY: Matrix = [1, 0, 0, 1, 0, 0];

/** `inner`, and then `outer`. */
export const compose = ([a, b, c, d, e, f]: Matrix, [A, B, C, D, E, F]: Matrix): Matrix => [
  a * A + b * C,
  a * B + b * D,
  c * A + d * C,
  c * B + d * D,
  e * A + f * C + E,
  e * B + f * D + F,
];

export function transformed(box: Box, matrix: Matrix): Box {
  if (matrix === IDENTITY) return box;
  const { left, right, bottom, top } = box;
  const [a, b, c, d, e, f] = matrix;
  return {
    left: Math.min(a * left, a * right) + Math.min(c * bottom, c * top) + e,
    right: Math.max(a * left, a * right) + Math.max(c * bottom, c * top) + e,
    bottom: Math.min(b * left, b * right) + Math.min(d * bottom, d * top) + f,
    top: Math.max(b * left, b * right) + Math.max(d * bottom, d * top) + f,
  };
}

/** The direction of writing, in quarter turns to the left. */
export const turnsOf = (matrix: Matrix): number =>
  (Math.round(Math.atan2(matrix[1], matrix[0]) / (Math.PI / 2)) + 4) % 4;

const UPRIGHT: Matrix[] = [IDENTITY, [0, -1, 1, 0, 0, 0], [-1, 0, 0, -1, 0, 0], [0, 1, -1, 0, 0, 0]];

/** The box as one sees it who turns the page to read text that has these turns. */
export const upright = (box: Box, turns: number): Box => transformed(box, UPRIGHT[turns] ?? IDENTITY);

export const widthOf = ({ left, right }: Box): number => right - left;
export const heightOf = ({ bottom, top }: Box): number => top - bottom;
export const middleOf = ({ bottom, top }: Box): number => (top + bottom) / 2;

/** How far two boxes overlap from side to side, or up and down. A gap between them is negative. */
export const acrossBoth = (a: Box, b: Box): number => Math.min(a.right, b.right) - Math.max(a.left, b.left);
export const downBoth = (a: Box, b: Box): number => Math.min(a.top, b.top) - Math.max(a.bottom, b.bottom);

export const sharedArea = (a: Box, b: Box): number =>
  Math.max(acrossBoth(a, b), 0) * Math.max(downBoth(a, b), 0);

export function around(boxes: readonly Box[]): Box {
  const all = { left: Infinity, right: -Infinity, bottom: Infinity, top: -Infinity };
  for (const box of boxes) widen(all, box);
  return all;
}

export function widen(box: Box, { left, right, bottom, top }: Box): void {
  box.left = Math.min(box.left, left);
  box.right = Math.max(box.right, right);
  box.bottom = Math.min(box.bottom, bottom);
  box.top = Math.max(box.top, top);
}

/** Text that runs on along one line, in the frame in which it is upright. */
export interface Run extends Box {
  /** Empty while only its place is known. */
  text: string;
  /** The font's, in points. */
  size: number;
  turns: number;
}

export const median = (values: number[]): number => values.sort((a, b) => a - b)[values.length >> 1] ?? 0;
