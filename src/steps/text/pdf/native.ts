// PDFium's C interface, for what its wrapper does not offer. Every argument and result is a number.
import type { Box, Matrix } from "./box.js";

type Name = `_F${string}`;

type Exports = Record<Name, (...args: number[]) => number> & {
  _malloc(bytes: number): number;
  _free(pointer: number): void;
  HEAPU8: Uint8Array;
  HEAPF32: Float32Array;
};

/** Room for the results of one call. */
const SCRATCH_BYTES = 64;

export class Native {
  readonly #exports: Exports;
  readonly #scratch: number;

  constructor(module: unknown) {
    this.#exports = module as Exports;
    this.#scratch = this.#exports._malloc(SCRATCH_BYTES);
  }

  call(name: Name, ...args: number[]): number {
    return this.#exports[name]!(...args);
  }

  #float(index: number): number {
    return this.#exports.HEAPF32[(this.#scratch >>> 2) + index] ?? 0;
  }

  /** Of a function that fills in an FS_RECTF. */
  rect(name: Name, ...args: number[]): Box {
    this.call(name, ...args, this.#scratch);
    const [left, top, right, bottom] = [this.#float(0), this.#float(1), this.#float(2), this.#float(3)];
    return {
      left: Math.min(left, right),
      right: Math.max(left, right),
      bottom: Math.min(bottom, top),
      top: Math.max(bottom, top),
    };
  }

  bounds(object: number): Box {
    const at = this.#scratch;
    this.call("_FPDFPageObj_GetBounds", object, at, at + 4, at + 8, at + 12);
    return { left: this.#float(0), bottom: this.#float(1), right: this.#float(2), top: this.#float(3) };
  }

  point(segment: number): Box {
    this.call("_FPDFPathSegment_GetPoint", segment, this.#scratch, this.#scratch + 4);
    return { left: this.#float(0), right: this.#float(0), bottom: this.#float(1), top: this.#float(1) };
  }

  matrix(name: Name, ...args: number[]): Matrix {
    this.call(name, ...args, this.#scratch);
    return [this.#float(0), this.#float(1), this.#float(2), this.#float(3), this.#float(4), this.#float(5)];
  }

  number(name: Name, ...args: number[]): number {
    this.call(name, ...args, this.#scratch);
    return this.#float(0);
  }

  /** Of a function that fills a buffer with UTF-16. A last argument that is a string is a dictionary's key. */
  text(name: Name, args: number[], key?: string): string {
    if (key !== undefined) this.#exports.HEAPU8.set(Buffer.from(`${key}\0`), this.#scratch);
    const all = key === undefined ? args : [...args, this.#scratch];
    const bytes = this.call(name, ...all, 0, 0);
    if (bytes <= 2) return "";
    const buffer = this.#exports._malloc(bytes) >>> 0;
    this.call(name, ...all, buffer, bytes);
    const text = Buffer.from(this.#exports.HEAPU8.subarray(buffer, buffer + bytes - 2)).toString("utf16le");
    this.#exports._free(buffer);
    return text;
  }
}
