/**
 * Works through the items, some at a time, keeping nothing of each. After a throw it takes no more, and throws
 * only once all that had started have ended, so that nothing is still at work when the caller cleans up.
 */
export async function inParallel<Item>(
  items: Iterable<Item> | AsyncIterable<Item>,
  concurrency: number,
  work: (item: Item) => Promise<void>,
): Promise<void> {
  // The workers share one generator, so the first to throw closes it for all.
  const queue = (async function* () {
    yield* items;
  })();
  const workers = Array.from({ length: concurrency }, async () => {
    for await (const item of queue) await work(item);
  });
  for (const worker of await Promise.allSettled(workers))
    if (worker.status === "rejected") throw worker.reason;
}

export function* inBatches<Item>(items: Iterable<Item>, size: number): Generator<Item[]> {
  let batch: Item[] = [];
  for (const item of items) {
    if (batch.push(item) < size) continue;
    yield batch;
    batch = [];
  }
  if (batch.length > 0) yield batch;
}
