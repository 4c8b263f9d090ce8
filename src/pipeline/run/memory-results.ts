import type { Statement } from "../../rdf/statement.js";
import type { Result, ResultStore } from "../results.js";

/** Keeps every result for as long as the store itself is kept. */
export function memoryResults(): ResultStore {
  const newest = new Map<string, Result>();
  const bodies: { value?: string; batches: Statement[][] }[] = [];
  return {
    get: (key) => newest.get(key),
    async put(key, _sha256, { value, statements = [], node, valueHash, expiresAtMs, unread, failure }) {
      const batches = [];
      let statementCount = 0;
      for await (const batch of statements) {
        batches.push(batch);
        statementCount += batch.length;
      }
      const result = {
        ...{ node, valueHash, expiresAtMs, unread, failure },
        id: bodies.push({ value, batches }),
        createdAtMs: Date.now(),
        statementCount,
      };
      newest.set(key, result);
      return result;
    },
    value: ({ id }) => bodies[id - 1]?.value,
    statements: ({ id }) => bodies[id - 1]?.batches ?? [],
  };
}
