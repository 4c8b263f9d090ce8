// A run's part in keeping each key's versions in order.
import type { Commit } from "../ledger/graph/commit.js";
import type { StoredObject } from "../ledger/tables/objects.js";
import type { Listed } from "../storage/storage.js";
import { inBatches } from "../workspace/in-parallel.js";
import { isHere, type Pass } from "./pass.js";
import { applyArrangement, arrangeKey } from "./versions.js";

/**
 * Whether the listed object is older than a version that was consumed at its key. Deleting a version by its id
 * uncovers the one before. A bucket's times are the server's own, where a file may bring any time along.
 */
export function hasSurfaced(pass: Pass, { key, modifiedMs }: Listed): boolean {
  if (!pass.input.root.startsWith("s3:")) return false;
  const [newest] = pass.ledger.objects.versions(pass.profile.sourceId, key);
  if (!newest || !isHere(pass, newest) || (newest.state !== "consumed" && !newest.consumedBefore))
    return false;
  // Some servers give whole seconds.
  return (
    modifiedMs < newest.modifiedMs ||
    (modifiedMs === newest.modifiedMs && Boolean(pass.remover?.uncoversVersions))
  );
}

/** In the commit that brings a version, so that no query sees the facts of both. */
export function makeWay(pass: Pass, commit: Commit, key: string): void {
  const { ledger, profile, rules, report } = pass;
  const arrangement = arrangeKey(ledger, profile.sourceId, key, rules, profile.id);
  applyArrangement(commit, arrangement);
  report.counts.retracted += arrangement.drop.length;
}

export function warnIfKept({ ledger, rules, report }: Pass, arrived: StoredObject): void {
  const code = "replaced_kept";
  if (rules.onReplaced || report.manifest.warnings.some((warning) => warning.code === code)) return;
  const { sourceId, key } = arrived;
  const replaced = arrived.surfaced ? arrived : ledger.objects.versions(sourceId, key)[1];
  if (!replaced || replaced.standIn || !ledger.objects.hasFacts(replaced.id)) return;
  const message =
    "It has a newer version, and the graph keeps the facts of both. Set on_replaced to retract to keep only the newest version's, or to keep to silence this.";
  report.warn({ key, step: null, code, message });
}

/** Goes through the keys whose versions have changed. Gives the versions whose steps have to run again. */
export function settleKeys(pass: Pass): StoredObject[] {
  const { ledger, profile, rules, committer, report } = pass;
  const { sourceId } = profile;
  const revive: StoredObject[] = [];
  for (const keys of inBatches(ledger.unsettled.ofSource(sourceId), 1000)) {
    const settled: string[] = [];
    for (const key of keys) {
      const arrangement = arrangeKey(ledger, sourceId, key, rules, profile.id);
      const { withdraw, drop, decided } = arrangement;
      if (withdraw.length + drop.length > 0) committer.add((commit) => applyArrangement(commit, arrangement));
      report.counts.updated += withdraw.length;
      report.counts.retracted += drop.length;
      revive.push(...arrangement.revive);
      if (decided && arrangement.revive.length === 0) settled.push(key);
    }
    committer.flush();
    ledger.write(() => settled.forEach((key) => ledger.unsettled.remove(sourceId, key)));
  }
  return revive;
}
