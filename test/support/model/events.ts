// Random histories of three sources: two in one data folder, and one in another.
import fc from "fast-check";

const of = fc.constantFrom;
const source = of(0, 0, 0, 1, 2, 2);
const key = of("a", "a", "a", "sub/b é.txt");
const text = of("one", "two", "three", "one", "two", "corrupt", "secret", "flaky");
const archive = of("x", "y");
const fate = of(undefined, "keep", "retract");
const rarely = of(true, false, false, false);
const policy = fc.record({ on_removed: fate, on_replaced: fate, keep_last_good: fc.boolean() });
const consume = of(undefined, undefined, undefined, "good", "good", "good", "all");

const kinds = {
  write: [3, { source, key, text }],
  remove: [3, { source, key }],
  run: [6, { source, consume }],
  /** A write and a run, so that keys gain versions often. */
  deliver: [12, { source, key, text, consume }],
  rename: [1, { source }],
  graph: [1, { source }],
  archive: [1, { source, archive }],
  pipeline: [
    2,
    {
      source,
      prefix: of("", "new-"),
      lenient: rarely,
      guard: fc.boolean(),
      rated: fc.boolean(),
      down: rarely,
    },
  ],
  policy: [2, { source, policy }],
  forget: [2, { source, text }],
  backup: [2, { source }],
  restore: [2, { source }],
  rebuild: [1, { source }],
  lose: [1, { source }],
  unmount: [1, { archive, bare: fc.boolean() }],
  mount: [2, {}],
  recover: [1, {}],
  expire: [1, {}],
} as const;

const events = fc.oneof(
  ...Object.entries(kinds).map(([kind, [weight, fields]]) => ({
    weight,
    arbitrary: fc.record({ kind: fc.constant(kind), ...fields }),
  })),
);

const start = fc.record({ archive: of("x", "x", "x", "y", undefined), policy });

const histories = fc.record({
  sources: fc.tuple(start, start, start),
  shareInbox: fc.boolean(),
  events: fc.array(events, { minLength: 10, maxLength: 45, size: "max" }),
});

export const historyOf = (seed: number) => fc.sample(histories, { seed, numRuns: 1, unbiased: true })[0];
export type History = ReturnType<typeof historyOf>;
