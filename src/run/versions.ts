// Which versions of a key have their facts in the graph. It depends only on the versions and the source's settings.
import type { SourceConfig } from "../config/schema.js";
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

export const sameRules = (a: VersionRules, b: VersionRules): boolean =>
  JSON.stringify(a) === JSON.stringify(b);

/** Whether a replaced version keeps its facts for its own sake, and not as the last good one. */
function keepsFacts(rules: VersionRules, version: Pick<NewObject, "surfaced" | "phase">): boolean {
  if (version.phase === "stand_in") return false;
  // With no `on_replaced`, an overwritten version follows `on_removed`. One that surfaced was overwritten too.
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
function arrange(
  versions: StoredObject[],
  rules: VersionRules,
  profileId: number,
  hasFacts: (version: StoredObject) => boolean,
): Arrangement {
  const result: Arrangement = { withdraw: [], drop: [], revive: [], waiting: [], decided: true };
  const newest = versions.find(({ surfaced, phase }) => !surfaced && phase !== "stand_in");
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
    } else if (version.phase === "stand_in") {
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

/** Which of the source's rules applies to an object that has left its key, or that `successor` has overwritten. */
export function departureOf(
  object: NewObject,
  successor: NewObject | undefined,
  rules: VersionRules,
  hasFacts: () => boolean,
): "keep" | "stand_in" | "retract" {
  // It has moved with its source, and lives on under a new IRI.
  if (successor?.sha256 === object.sha256) return "retract";
  if (rules.onRemoved === "keep" || (successor && rules.onReplaced === "keep")) return "keep";
  const wanted = rules.keepLastGood && failedForGood(successor?.failure) && !failedForGood(object.failure);
  return wanted && hasFacts() ? "stand_in" : "retract";
}

/**
 * Where an object that was just read goes among its key's versions. With no `sequence` it becomes the newest.
 * `same` is the ledger's object for the same bytes, and `olderThan` the newer version from under which it surfaced.
 */
export function placeAmongVersions(
  { modifiedMs }: { modifiedMs: number },
  { same, newest, olderThan }: Partial<Record<"same" | "newest" | "olderThan", StoredObject>>,
  rules: VersionRules,
): Pick<NewObject, "sequence" | "surfaced" | "withdrawn"> {
  if (!olderThan) return same && !same.surfaced && same.id === newest?.id ? { sequence: same.sequence } : {};
  if (same) {
    const { sequence, surfaced, phase, withdrawn } = same;
    return { sequence, surfaced: surfaced || phase === "stand_in", withdrawn };
  }
  const sequence = Math.min(modifiedMs, olderThan.sequence - 1);
  return { sequence, surfaced: true, withdrawn: !keepsFacts(rules, { surfaced: true, phase: "present" }) };
}
