// The entry of a thread that hashes large objects for hashing.ts. It answers each message, in order.
import { createHash, type Hash } from "node:crypto";
import { MessageChannel, parentPort } from "node:worker_threads";

export interface Batch {
  id: number;
  chunks: ArrayBuffer[];
  /** The answer is then the hash, and the id is forgotten. */
  last: boolean;
}

const hashes = new Map<number, Hash>();

// A buffer that is sent to a closed port is freed at once. Collecting them as garbage would cost as much as hashing.
const { port1: nowhere } = new MessageChannel();
nowhere.close();

parentPort!.on("message", ({ id, chunks, last }: Batch) => {
  const hash = hashes.get(id) ?? createHash("sha256");
  for (const chunk of chunks) hash.update(new Uint8Array(chunk));
  if (last) hashes.delete(id);
  else hashes.set(id, hash);
  parentPort!.postMessage(last ? hash.digest("hex") : "");
  nowhere.postMessage(null, chunks);
});
