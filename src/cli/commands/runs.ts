import type { Manifest } from "../../workspace/manifest.js";
import { configOf, expectData, withQuadmill, type GlobalFlags } from "../context.js";
import { print, printJson, writeAll } from "../output.js";
import { duration, moment, number, summary } from "../summary.js";
import { table } from "../table.js";

interface Flags extends GlobalFlags {
  source?: string;
  limit: number;
  json?: boolean;
}

export function run(flags: Flags, id?: string): Promise<number> {
  return withQuadmill(expectData(configOf(flags)), async (quadmill) => {
    const { source, limit } = flags;
    const manifests = id === undefined ? quadmill.runs({ source, limit }) : [quadmill.run(id)];
    if (flags.json) for (const manifest of manifests) await printJson(manifest);
    else if (id === undefined) await list(manifests);
    else for (const manifest of manifests) await show(manifest);
    return 0;
  });
}

function list(manifests: Manifest[]): Promise<void> {
  const rows = manifests.map(({ run_id, source, started_at, status, counts, ms, hinted_keys }) => [
    run_id,
    source,
    moment(started_at),
    hinted_keys === undefined ? status : `${status} (hints)`,
    ...[counts.ingested, counts.duplicates, counts.unchanged, counts.failed].map(number),
    duration(ms),
  ]);
  const header = ["run", "source", "started", "status", "new", "duplicate", "unchanged", "failed", "time"];
  // Never wrapped: an id is there to be copied.
  return writeAll(table(header, rows, Infinity));
}

async function show(manifest: Manifest): Promise<void> {
  await print(
    `run       ${manifest.run_id}`,
    `started   ${moment(manifest.started_at)}`,
    `input     ${manifest.input_path}`,
    `graph     ${manifest.graph_name}`,
    `pipeline  ${manifest.pipeline} (${manifest.pipeline_id})`,
    "",
    ...summary(manifest),
  );
  const rows = Object.entries(manifest.steps).map(([id, step]) => [
    id,
    ...[step.executed, step.cached, step.skipped, step.failed].map(number),
    duration(step.ms),
  ]);
  if (rows.length === 0) return;
  await writeAll(["\n", ...table(["step", "executed", "cached", "skipped", "failed", "time"], rows)]);
}
