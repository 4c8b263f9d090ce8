// Describes manifests for people to read.
import type { Counts, Manifest, Problem } from "../workspace/manifest.js";

export const number = (value: number): string => String(value).replace(/\B(?=(\d{3})+$)/g, ",");

export const counted = (value: number, noun: string): string =>
  `${number(value)} ${noun}${value === 1 ? "" : "s"}`;

export function duration(ms: number): string {
  if (ms < 999.5) return `${Math.round(ms)} ms`;
  if (ms < 59_950) return `${(ms / 1000).toFixed(1)} s`;
  const seconds = Math.round(ms / 1000);
  const minutes = Math.floor(seconds / 60);
  return minutes < 60
    ? `${minutes} min ${seconds % 60} s`
    : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

/** An ISO time, to the second. */
export const moment = (iso: string): string => iso.replace(/\.\d+Z$/, "Z");

export function countsText(counts: Counts): string {
  const always = {
    new: counts.ingested,
    duplicate: counts.duplicates,
    unchanged: counts.unchanged,
    failed: counts.failed,
  };
  const { unread = 0, cold = 0, updated, retracted, gone, deleted } = counts;
  const skipped = counts.skipped - cold;
  const others = Object.entries({ unread, updated, skipped, cold, retracted, gone, deleted }).filter(
    ([, value]) => value > 0,
  );
  return [...Object.entries(always), ...others].map(([word, value]) => `${number(value)} ${word}`).join(", ");
}

/** To follow the status of a run that made no listing. */
export const hintsText = ({ hinted_keys }: Manifest): string =>
  hinted_keys === undefined ? "" : ` on ${counted(hinted_keys, "hinted key")}`;

/** What a rule's graph holds. */
export function outputText({ triples, violations }: { triples: number; violations?: number }): string {
  return `${violations === undefined ? "" : `${counted(violations, "violation")}, `}${counted(triples, "triple")}`;
}

export function problemText({ key, step, code, message }: Problem): string {
  const place = [key, step && `(step ${step})`].filter(Boolean).join(" ");
  return `${place ? `${place}: ` : ""}${message} [${code}]`;
}

/** A run's outcome, then the cause of each failure and warning, up to `most` of each. */
export function summary(manifest: Manifest, most = Infinity): string[] {
  const { source, status, counts, errors, warnings, ms } = manifest;
  const removed = counts.quads_removed > 0 ? `, ${number(counts.quads_removed)} removed` : "";
  const lines = manifest.dry_run
    ? [`${source}: dry run, nothing written: ${countsText(counts)}`]
    : [
        `${source}: ${status}${hintsText(manifest)} in ${duration(ms)}: ${countsText(counts)}; ${counted(counts.quads_added, "triple")} added${removed}`,
      ];

  for (const [id, { usage }] of Object.entries(manifest.steps)) {
    if (!usage) continue;
    const { computed, reused, calls, input_tokens, output_tokens } = usage;
    const spent = `; ${counted(calls, "call")}, ${counted(input_tokens, "token")} in, ${number(output_tokens)} out`;
    lines.push(
      `  ${id}: ${counted(computed, "chunk")} computed, ${number(reused)} reused${calls > 0 ? spent : ""}`,
    );
  }

  for (const [name, rule] of Object.entries(manifest.rules ?? {})) {
    const change =
      rule.added + rule.removed > 0 ? ` (${number(rule.added)} added, ${number(rule.removed)} removed)` : "";
    lines.push(`  rule ${name}: ${rule.status}; ${outputText(rule)}${change}`);
  }

  for (const [label, problems] of [
    ["error", errors],
    ["warning", warnings],
  ] as const) {
    // What stopped the whole run comes first, so that it is never among those left out.
    const sorted = problems.toSorted((a, b) => Number(a.key !== null) - Number(b.key !== null));
    lines.push(...sorted.slice(0, most).map((problem) => `  ${label}: ${problemText(problem)}`));
    if (problems.length > most) {
      lines.push(`  and ${number(problems.length - most)} more: see "quadmill runs ${manifest.run_id}"`);
    }
  }
  if (counts.failed > 0 && errors.length < counts.failed) {
    lines.push('  "quadmill status" lists every failed file with its cause');
  }
  if (counts.unread) lines.push('  "quadmill status" lists what was not read, and why');
  return lines;
}
