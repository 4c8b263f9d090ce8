// `ingest` and `rebuild`. They take the same sources and flags, and call different methods of the library.
import { closeSync, existsSync, openSync, writeFileSync } from "node:fs";
import type { Config } from "../../config/schema.js";
import { kindOf } from "../../config/source-kinds.js";
import { archiveProblem, locationProblem, resolveLocation } from "../../config/source-rules.js";
import { messageOf, Refusal } from "../../errors.js";
import type { IngestOptions, Planned, Run, SourceChoice, TraceLine } from "../../workspace/api.js";
import type { Manifest } from "../../workspace/manifest.js";
import { serialize, type RdfFormat } from "../../rdf/serialize.js";
import { configOf, withQuadmill, type GlobalFlags } from "../context.js";
import { exitCodeOf, report } from "../failure.js";
import { harmless } from "../harmless.js";
import { note, print, printJson, showProgress, warn, writeAll } from "../output.js";
import { stopSignal } from "../signals.js";
import { countsText, number, summary } from "../summary.js";

interface Flags extends GlobalFlags {
  source?: string;
  outputPath?: string;
  graphName?: string;
  processorIri?: string;
  pipeline?: string;
  recursive?: boolean;
  include?: string[];
  exclude?: string[];
  onRemoved?: "retract" | "keep";
  onReplaced?: "retract" | "keep";
  keepLastGood?: boolean;
  sourceId?: string;
  onFailed?: "keep" | "consume";
  deleteFromInput?: boolean;
  allowUnguardedDelete?: boolean;
  allowMassRemoval?: boolean;
  dryRun?: boolean;
  retryFailed?: boolean;
  rerun?: string[];
  trace?: string;
  json?: boolean;
  emit?: RdfFormat;
}

const PROBLEMS_SHOWN = 100;

export const ingest = (flags: Flags, location?: string) => runSources("ingest", flags, location);
export const rebuild = (flags: Flags, location?: string) => runSources("rebuild", flags, location);

async function runSources(method: "ingest" | "rebuild", flags: Flags, location?: string): Promise<number> {
  const config = configOf(flags);
  const choices = choicesOf(config, flags, location);
  if (flags.sourceId !== undefined && choices.length > 1)
    throw new Refusal("usage", "--source-id is the id of one source; say which with --source");
  const options = optionsOf(flags);
  // With --json or --emit, standard output is for a program.
  const say = async (...lines: string[]) =>
    flags.json || flags.emit ? note(lines.map(harmless).join("\n")) : void (await print(...lines));
  const trace = flags.trace === undefined ? undefined : traceFile(flags.trace);
  const signal = stopSignal(() =>
    note("Stopping: committing what is finished. Signal again to exit at once."),
  );

  return withQuadmill(config, async (quadmill) => {
    const runs: Run[] = [];
    const codes: number[] = [];
    for (const choice of choices) {
      if (signal.aborted) {
        codes.push(1);
        break;
      }
      let run: Run;
      try {
        run = await quadmill[method]({
          ...choice,
          ...options,
          signal,
          onProgress: process.stderr.isTTY ? progress() : undefined,
          onPlanned: (planned) => void say(plannedText(planned)),
          onTrace: trace?.write,
        });
      } catch (error) {
        report(error, flags.debug, choices.length > 1 ? choice.source : undefined);
        codes.push(exitCodeOf(error));
        continue;
      }
      runs.push(run);
      codes.push(run.status === "succeeded" ? 0 : 1);
      if (flags.json) await printJson(run);
      await say(...summary(run, PROBLEMS_SHOWN));
      // S3 reports no error for a mistyped prefix: it just lists nothing.
      if (method === "ingest" && run.status === "succeeded" && run.counts.listed === 0) {
        const nothing = kindOf(run.input_path).follows ? "no new messages in" : "nothing is listed at";
        await say(`  ${nothing} ${run.input_path}`);
      }
    }
    if (flags.emit && runs.length > 0) await writeAll(serialize(quadsOf(runs), flags.emit));
    // Exit code 2 promises that nothing was done, so it is used only if every source was refused.
    return codes.every((code) => code === codes[0]) ? (codes[0] ?? 0) : 1;
  }).finally(trace?.close);
}

function* quadsOf(runs: Run[]): Iterable<string[]> {
  for (const run of runs) yield* run.nquads();
}

/** What is typed on a command line is relative to the working folder, wherever the configuration is. */
function typedLocation(location: string, what: string, rule = locationProblem): string {
  const problem = location === "" ? "must not be empty" : rule(location);
  if (problem) throw new Refusal("usage", `${what}: ${problem}`);
  return resolveLocation(location, ".");
}

function choicesOf(config: Config, { source }: Flags, location?: string): SourceChoice[] {
  if (location !== undefined && source !== undefined) {
    throw new Refusal("usage", "give a location or --source, not both");
  }
  if (config.sources.some(({ name }) => name === location) && !existsSync(location ?? "")) {
    throw new Refusal(
      "usage",
      `${location}: no such folder or file; for the source, give --source ${location}`,
    );
  }
  if (location !== undefined) return [{ input_path: typedLocation(location, "the location") }];
  if (source !== undefined) return [{ source }];
  if (config.sources.length > 0) return config.sources.map(({ name }) => ({ source: name }));
  throw new Refusal(
    "no_source",
    'no source is configured; give a folder or s3://bucket/prefix, or run "quadmill init"',
  );
}

/** Only the flags that were given, so that a source keeps its own settings for the rest. */
function optionsOf(flags: Flags): IngestOptions {
  const options: IngestOptions = {
    output_path:
      flags.outputPath === undefined
        ? undefined
        : typedLocation(flags.outputPath, "--output-path", archiveProblem),
    graph_name: flags.graphName,
    processor_iri: flags.processorIri,
    pipeline: flags.pipeline,
    recursive: flags.recursive,
    include: flags.include,
    exclude: flags.exclude,
    on_removed: flags.onRemoved,
    on_replaced: flags.onReplaced,
    keep_last_good: flags.keepLastGood,
    source_id: flags.sourceId,
    on_failed: flags.onFailed,
    delete_from_input: flags.deleteFromInput,
    allow_unguarded_delete: flags.allowUnguardedDelete,
    allow_mass_removal: flags.allowMassRemoval,
    dry_run: flags.dryRun,
    retry_failed: flags.retryFailed,
    rerun: flags.rerun,
  };
  return Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined));
}

function progress(): (manifest: Readonly<Manifest>) => void {
  let shownAt = -Infinity;
  return ({ source, counts, total }) => {
    if (performance.now() - shownAt < 100) return;
    shownAt = performance.now();
    showProgress(
      `${number(counts.listed)}${total ? ` of ${number(total)}` : ""} listed: ${countsText(counts)} (${source})`,
    );
  };
}

function plannedText({ action, key, steps = [], maybe = [] }: Planned): string {
  const which = [steps.join(", "), maybe.length > 0 && `maybe ${maybe.join(", ")}`]
    .filter(Boolean)
    .join("; ");
  return `would ${action} ${key}${which && ` (${which})`}`;
}

/** Lines are written as they come, so that the trace of a killed run is whole. */
function traceFile(path: string): { write: (line: TraceLine) => void; close: () => void } {
  let fd: number;
  try {
    fd = openSync(path, "w");
  } catch (cause) {
    throw new Refusal("usage", `--trace: ${messageOf(cause)}`, { cause });
  }
  let broken = false;
  return {
    write(line) {
      try {
        if (!broken) writeFileSync(fd, `${harmless(JSON.stringify(line))}\n`);
      } catch (error) {
        broken = true;
        warn(`the trace in ${path} ends here: ${messageOf(error)}`);
      }
    },
    close: () => closeSync(fd),
  };
}
