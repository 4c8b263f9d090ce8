// Which versions of a key have their facts in the graph. It depends only on the versions and the source's settings.
import type { SourceConfig } from "../config/schema.js";
import type { Commit } from "../ledger/graph/commit.js";
import type { Ledger } from "../ledger/ledger.js";
import type { NewObject, StoredObject } from "../ledger/tables/objects.js";
import { failedForGood, isTransient } from "./failure.js";

export interface VersionRules {
  onRemoved: "retract" | "keep";
  onReplaced?: "retract" | "keep";
  keepLastGood: boolean;
}

export function rulesOf(
  settings: Pick<SourceConfig, "on_removed" | "on_replaced" | "keep_last_good" | "output_path">,
): VersionRules {
  return {
    onRemoved: settings.on_removed ?? (settings.output_path === undefined ? "retract" : "keep"),
    onReplaced: settings.on_replaced,
    keepLastGood: settings.keep_last_good ?? false,
  };
}

/** Whether a replaced version keeps its facts for its own sake, and not as the last good one. */
export function keepsFacts(rules: VersionRules, version: Pick<NewObject, "surfaced" | "standIn">): boolean {
  if (version.standIn) return false;
  // A version that surfaced was overwritten, where one that was consumed in its turn had left before the next came.
  return (rules.onReplaced ?? (version.surfaced ? rules.onRemoved : "keep")) === "keep";
}

export interface Arrangement {
  /** Their facts leave. */
  withdraw: StoredObject[];
  /** Stand-ins that are no longer needed. */
  drop: StoredObject[];
  /** Their steps have to run, to bring their facts back or to find out whether they are good. */
  revive: StoredObject[];
  /** The version that speaks for the key because newer ones failed. */
  lastGood?: StoredObject;
  /** Their facts stay only until the steps of a newer version have succeeded. */
  waiting: StoredObject[];
  /** False while that depends on steps that have yet to run. */
  decided: boolean;
}

/** `versions` are newest first. Those under another profile than `profileId` have yet to be run. */
export function arrange(
  versions: StoredObject[],
  rules: VersionRules,
  profileId: number,
  hasFacts: (version: StoredObject) => boolean,
): Arrangement {
  const result: Arrangement = { withdraw: [], drop: [], revive: [], waiting: [], decided: true };
  const newest = versions.find(({ surfaced, standIn }) => !surfaced && !standIn);
  /** True while the version that speaks for the key is further down. */
  let searching = false;
  for (const version of versions) {
    const unproven = version.profileId !== profileId || isTransient(version.failure);
    const bad = !unproven && failedForGood(version.failure);
    if (version === newest || (searching && !bad)) {
      if (version.withdrawn) result.revive.push(version);
      result.decided = !version.withdrawn && !unproven;
      searching = result.decided && bad && rules.keepLastGood;
      if (version !== newest) result.lastGood = version;
    } else if (keepsFacts(rules, version)) {
      if (version.withdrawn) result.revive.push(version);
    } else if (version.standIn) {
      (result.decided ? result.drop : result.waiting).push(version);
    } else if (!version.withdrawn) {
      (result.decided || !hasFacts(version) ? result.withdraw : result.waiting).push(version);
    }
  }
  return result;
}

export function arrangeKey(
  { objects }: Ledger,
  sourceId: number,
  key: string,
  rules: VersionRules,
  profileId: number,
): Arrangement {
  return arrange(objects.versions(sourceId, key), rules, profileId, ({ id }) => objects.hasFacts(id));
}

/** Makes the edits that need no step. */
export function applyArrangement(commit: Commit, { withdraw, drop }: Arrangement): void {
  for (const version of withdraw) {
    // A permanent failure is kept, so that the version is not tried again as the last good one.
    const failure = failedForGood(version.failure) ? version.failure : undefined;
    commit.withdraw({ ...version, dueMs: null, failure });
  }
  for (const version of drop) commit.drop(version);
}
