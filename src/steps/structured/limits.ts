// The limits of the steps that turn structured data into quads.
import type { Quad } from "@rdfjs/types";
import { z } from "zod";
import { type Size, toBytes } from "../../config/units.js";
import { PermanentError } from "../../errors.js";
import { QuadBatches } from "../../pipeline/define/many-quads.js";

export const count = z.number().int().positive();

/** The embedded store has room for about 11 million quads in all. */
export const maxQuads = count.default(10_000_000);

/** Throws if the amount is past the limit. */
export type Limit = (amount: number) => void;

const EXCESS = {
  max_size: "the file is larger",
  max_unpacked_size: "the file unpacks to more",
  max_jsonld_size: "the JSON-LD document is larger",
  max_term_size: "the file has a literal or an IRI that is longer",
  max_depth: "the file is nested deeper",
  max_quads: "the file gives more quads",
};

export function limitOf<Name extends keyof typeof EXCESS>(params: Record<Name, Size>, name: Name): Limit {
  const allowed = toBytes(params[name]);
  return (amount) => {
    if (amount <= allowed) return;
    throw new PermanentError(
      "over_limit",
      `${EXCESS[name]} than the step's ${name} of ${params[name]}. Raise it to read this file.`,
    );
  };
}

/** Readers give quads in batches, since each `yield` of each async generator on the way costs a promise. */
export type Batches = AsyncIterable<Iterable<Quad>> | Iterable<Iterable<Quad>>;

/** A reader's own batch may be a whole table. */
const BATCH_QUADS = 256;

export function counted(batches: Batches, params: { max_quads: number }): QuadBatches {
  const limit = limitOf(params, "max_quads");
  async function* regrouped() {
    let [group, quads] = [[] as Quad[], 0];
    for await (const batch of batches) {
      for (const quad of batch) {
        limit(++quads);
        if (group.push(quad) < BATCH_QUADS) continue;
        yield group;
        group = [];
      }
      yield group;
      group = [];
    }
  }
  return new QuadBatches(regrouped());
}
