// What a built-in step gives in place of plain quads and blank nodes, when it gives millions.
import type { BlankNode, Quad, Term } from "@rdfjs/types";

/** The engine takes these a batch at a time, since each `yield` of an async generator costs several promises. */
export class QuadBatches implements AsyncIterable<Quad> {
  constructor(readonly batches: AsyncIterable<Quad[]>) {}

  async *[Symbol.asyncIterator](): AsyncIterator<Quad> {
    for await (const batch of this.batches) yield* batch;
  }
}

let made = 0;

/**
 * A blank node that is only ever given as this one object. It holds its own IRI, so the engine need not remember its
 * label until the end of the file.
 */
export class FreshNode implements BlankNode {
  readonly termType = "BlankNode";
  readonly value = `fresh ${made++}`;
  iri?: string;

  equals(other: Term | null | undefined): boolean {
    return other?.termType === this.termType && other.value === this.value;
  }
}
