// JSON values to quads, by their own @context or by one that is supplied.
import type { Quad } from "@rdfjs/types";
import jsonld, { type JsonLdDocument, type Options } from "jsonld";
import { messageOf, PermanentError } from "../../errors.js";
import type { Batches, Limit } from "../structured/limits.js";
import { syntaxError } from "../structured/line-error.js";
import { type Contexts, findContext, isObject } from "./contexts.js";
import { type Expanded, quadsOf } from "./expanded.js";
import { Preparer } from "./prepare.js";
import type { JsonRecord } from "./records.js";

export interface JsonLdOptions {
  base: string;
  depth: Limit;
  contexts: Contexts;
  /** For JSON that is not JSON-LD. */
  context?: unknown;
}

/** Enough to spread the cost of reading the context; few enough that their expansion is small. */
const BATCH_RECORDS = 500;

async function expand(document: unknown, { base, contexts, context }: JsonLdOptions) {
  let missing: string | undefined;
  const documentLoader = (url: string) => {
    const written = url.startsWith(base) ? url.slice(base.length) : url;
    const found = findContext(contexts, url) ?? contexts.get(written);
    if (found !== undefined) return Promise.resolve({ documentUrl: url, document: { "@context": found } });
    // A query string may contain an API key.
    missing = written.replace(/\?.*/s, "?…");
    return Promise.reject(new Error("not configured"));
  };
  const options = {
    base,
    documentLoader,
    ...(context !== undefined && { expandContext: { "@context": context } }),
  };
  try {
    return (await jsonld.expand(document as JsonLdDocument, options as Options.Expand)) as Expanded[];
  } catch (error) {
    if (missing === undefined) throw error;
    throw new PermanentError(
      "unknown_context",
      `the JSON-LD context ${missing} is never fetched. Save it as a file, and name that in the step's contexts.`,
    );
  }
}

/** Throws, in the library's own words, if the supplied context is not valid. */
export async function checkContext(options: JsonLdOptions): Promise<void> {
  new Preparer(options.depth, true, options.contexts).learn(options.context);
  await expand({}, options);
}

/** A long array or @graph is expanded a part at a time. */
function* partsOf(value: unknown): Iterable<unknown> {
  const isGraph =
    isObject(value) && Object.keys(value).every((key) => key === "@context" || key === "@graph");
  const items = isGraph ? value["@graph"] : value;
  if (!Array.isArray(items) || items.length <= BATCH_RECORDS) {
    yield value;
    return;
  }
  for (let start = 0; start < items.length; start += BATCH_RECORDS) {
    const part = items.slice(start, start + BATCH_RECORDS);
    yield isGraph ? { ...value, "@graph": part } : part;
  }
}

function failureOf(error: unknown, line?: number): unknown {
  if (error instanceof RangeError) {
    return new PermanentError(
      "over_limit",
      "the file is nested deeper than JSON-LD can be read. Flatten it.",
    );
  }
  if (!(error instanceof Error) || !error.name.startsWith("jsonld.")) return error;
  // The specification's name for the error; the library's message may quote the file.
  const { code } = (error as { details?: { code?: string } }).details ?? {};
  return syntaxError(line, `this is not valid JSON-LD (${code ?? messageOf(error)})`);
}

export async function* readRecords(records: Iterable<JsonRecord>, options: JsonLdOptions): Batches {
  const plain = options.context !== undefined;
  const preparer = new Preparer(options.depth, plain, options.contexts);
  preparer.learn(options.context);

  async function* readEach(batch: JsonRecord[]): AsyncIterable<Iterable<Quad>> {
    for (const { value, line } of batch) {
      try {
        for (const part of partsOf(value)) yield quadsOf(await expand(part, options));
      } catch (error) {
        throw failureOf(error, line);
      }
    }
  }

  /** Lines are expanded together, and one by one only to find which is at fault. */
  async function* readAll(batch: JsonRecord[]): AsyncIterable<Iterable<Quad>> {
    const values = batch.map(({ value }) => value);
    const nodes = plain && batch.length > 1 && (await expand(values, options).catch(() => undefined));
    yield* nodes ? [quadsOf(nodes)] : readEach(batch);
  }

  const batch: JsonRecord[] = [];
  for (const record of records) {
    const { value, line } = record;
    // The library would take a string for a URL to fetch.
    if (typeof value !== "object" || value === null)
      throw syntaxError(line ?? 1, "expected an object or an array");
    try {
      preparer.prepare(value);
    } catch (error) {
      throw failureOf(error, line);
    }
    if (batch.push(record) === BATCH_RECORDS) yield* readAll(batch.splice(0));
  }
  yield* readAll(batch);
}
