// Questions about the server itself, asked before a run and by `status`.
import { randomUUID } from "node:crypto";
import { codeOf, messageOf, Refusal } from "../../errors.js";
import type { Follower, Goal } from "../follower.js";
import type { Endpoint } from "./endpoint.js";
import { Marker } from "./marker.js";
import { expectTextKept, removeProbe } from "./probe.js";

export interface StoreStatus {
  /**
   * "behind": it lacks the latest commits. "incomplete": it was wiped, or was never filled to the end.
   * "unreachable": it is down, or does not answer queries.
   */
  state: "current" | "behind" | "incomplete" | "unreachable";
  /** Why it is unreachable. */
  error?: { code: string; message: string };
}

/** Waiting cures none of these. */
const MISCONFIGURED = ["store_refused", "store_inconsistent", "store_changes_text"];

/** Throws a Refusal if a URL is wrong, or the server changes text. False if it is down or denies access. */
export async function checkServer(
  endpoint: Endpoint,
  goal: Goal,
  { write, signal }: { write: boolean; signal: AbortSignal },
): Promise<boolean> {
  try {
    const marker = await Marker.read(endpoint, goal, signal);
    if (!write) return false;
    // Not our own marker, which another run may move meanwhile.
    const place = Marker.placeOf({ ...goal, ledgerId: randomUUID() });
    if (!marker.probed) await expectTextKept(endpoint, place, signal);
    // With no probe this changes nothing, and only tries update_url.
    await endpoint.update(removeProbe(place), signal);
    return true;
  } catch (error) {
    signal.throwIfAborted();
    const code = codeOf(error) ?? "";
    if (MISCONFIGURED.includes(code)) throw new Refusal(code, messageOf(error), { cause: error });
    return false;
  }
}

/** It only reads. */
export async function statusOf(follower: Follower, goal: Goal, signal: AbortSignal): Promise<StoreStatus> {
  try {
    const { at } = await follower.position(goal, signal);
    if (!at) return { state: goal.head.seq === 0 ? "current" : "incomplete" };
    // A running daemon may have published more since the goal was read.
    return { state: at.seq < goal.head.seq ? "behind" : "current" };
  } catch (error) {
    signal.throwIfAborted();
    return {
      state: "unreachable",
      error: { code: codeOf(error) ?? "store_failed", message: messageOf(error) },
    };
  }
}
