import type { ArchiveStorage } from "../storage/storage.js";
import type { Payload } from "./payloads.js";
import type { Address } from "./protocol.js";

const CLEAR_MS = 10_000;

/** Where one source's large payloads are stored. Only the run that has the source's lock removes any. */
export class Transfer {
  constructor(
    readonly address: Address,
    readonly storage: ArchiveStorage,
  ) {}

  /** Never rejects. What it fails to remove is left for `clear`. */
  async discard(payloads: Payload[], signal: AbortSignal): Promise<void> {
    for (const payload of payloads) {
      if ("key" in payload) await this.storage.discard(payload.key, signal).catch(() => {});
    }
  }

  /** Removes what this run and earlier ones left behind: the payloads of lost jobs, and of jobs done twice. */
  clear(): Promise<void> {
    return this.storage.discard(undefined, AbortSignal.timeout(CLEAR_MS));
  }
}
