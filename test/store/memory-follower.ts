import type { Checkpoint, Follower } from "../../src/store/follower.js";

/** The smallest follower that meets the contract. */
export function memoryFollower() {
  const quads = new Set<string>();
  let at: Checkpoint | undefined;
  const restart = async (checkpoint?: Checkpoint) => {
    quads.clear();
    at = checkpoint;
  };
  const follower: Follower = {
    name: "memory",
    position: async () => ({
      at: at?.complete ? { seq: at.seq, token: at.token } : undefined,
      candidates: [],
    }),
    async apply({ batches }) {
      for (const { removed, added, checkpoint } of batches) {
        for (const line of removed) quads.delete(line);
        for (const line of added) quads.add(line);
        at = checkpoint;
      }
    },
    reset: ({ goal }) => restart({ ...goal.head, complete: false }),
    inconsistent: () => new Error("it kept nothing"),
  };
  return { follower, quads: async () => [...quads].sort(), wipe: () => restart() };
}
