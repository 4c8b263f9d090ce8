import type { ArchiveStorage } from "../storage/storage.js";
import type { Parcel } from "./parcels.js";
import type { Address } from "./protocol.js";

const CLEAR_MS = 10_000;

/** The place of one source's parcels. Only the run that holds the source's lock removes any. */
export class Transfer {
  constructor(
    readonly address: Address,
    readonly storage: ArchiveStorage,
  ) {}

  /** Never rejects: what stays is met again by `clear`. */
  async discard(parcels: Parcel[], signal: AbortSignal): Promise<void> {
    for (const parcel of parcels) {
      if ("key" in parcel) await this.storage.discard(parcel.key, signal).catch(() => {});
    }
  }

  /** Removes what this run and earlier ones left: the parcels of lost jobs, and of jobs done twice. */
  clear(): Promise<void> {
    return this.storage.discard(undefined, AbortSignal.timeout(CLEAR_MS));
  }
}
