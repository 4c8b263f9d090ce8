// What /api takes and gives. The routes check requests against these, and the OpenAPI document is made of them.
import { z } from "zod";
import { PERMISSIONS } from "../../config/server-schema.js";

const count = z.int().nonnegative();
const time = z.string().meta({ format: "date-time" });
const sha256 = z.string().regex(/^[0-9a-f]{64}$/, { error: "expected 64 hex digits, in lower case" });
export const limit = (usual: number, most: number) => z.coerce.number().int().min(1).max(most).default(usual);

export const paging = {
  limit: limit(50, 1000),
  after: z.string().optional().describe("The `next` of the page before."),
};
export const ofSource = { source: z.string().optional().describe("Only this source.") };
export const keyFilter = z
  .string()
  .optional()
  .describe("Only keys that contain this, ignoring case and accents.");
/** Each name, and its reverse. */
export const orderBy = <const Name extends string>(...names: Name[]) =>
  z.enum(names.flatMap((name) => [name, `-${name}` as const]));
export const next = z
  .string()
  .optional()
  .describe("Give it as `after` for the next page. Left out on the last.");

export const thing = z
  .object({
    iri: z.string(),
    name: z.string().describe("Its IRI, if it has no name."),
    types: z.array(z.string()),
  })
  .meta({ id: "Thing" });

export const apiError = z
  .object({
    code: z.string().describe("Stable: programs may depend on it."),
    message: z.string(),
    candidates: z.array(thing).optional().describe("From /api/entity and /api/paths: what a name may mean."),
  })
  .meta({ id: "Error" });

const problem = z
  .object({
    key: z.string().nullable().describe("Null for a problem of the run as a whole."),
    step: z.string().nullable(),
    code: z.string(),
    message: z.string(),
    node: z.string().optional(),
    class: z.string().optional(),
    permanent: z.boolean().optional(),
  })
  .meta({ id: "Problem" });

const step = z
  .object({
    node: z.string().describe("The step's identity."),
    role: z.enum(["step", "guard"]),
    type: z.string(),
    after: z
      .array(z.string())
      .describe("The ids of the steps that it follows. With none, it reads the file."),
    executed: count,
    cached: count,
    skipped: count,
    failed: count,
    ms: z.number(),
    usage: z
      .object({ calls: count, input_tokens: count, output_tokens: count, computed: count, reused: count })
      .optional()
      .describe("Only for a step that embedded, or asked a language model, in this run."),
  })
  .meta({ id: "Step" });

const violations = count
  .optional()
  .describe("Only for a SHACL report: its results of severity sh:Violation.");

const ruleCounts = z
  .object({
    status: z.enum(["executed", "unchanged", "failed", "removed"]),
    triples: count.describe("In its graph after this run."),
    added: count,
    removed: count,
    violations,
    ms: count,
  })
  .meta({ id: "RuleCounts" });

const rule = z
  .object({
    name: z.string(),
    graph_name: z.string(),
    configured: z.boolean().describe("False for a rule that the next run will take out."),
    state: z.enum(["current", "behind", "failed"]),
    triples: count,
    violations,
    error: apiError.optional(),
  })
  .meta({ id: "Rule" });

const output = z
  .object({
    name: z.string(),
    type: z.string(),
    required: z.boolean(),
    state: z.enum(["current", "behind", "unfilled", "failed"]),
    backlog: count.describe("Entries of the change log that it has yet to receive."),
    lag_seconds: count.describe("The age of the oldest of those."),
    error: apiError.optional(),
  })
  .meta({ id: "Output" });

export const changeCounts = z
  .object({ added: count, changed: count, removed: count })
  .meta({ id: "ChangeCounts", description: "The keys that a run added, changed and removed." });

export const runSummary = z
  .object({
    run_id: z.string(),
    source: z.string(),
    input_path: z.string(),
    graph_name: z.string(),
    status: z.enum(["running", "succeeded", "partial", "failed"]),
    pipeline: z.string(),
    pipeline_id: z.string(),
    pipeline_config_id: z.string(),
    started_at: time,
    ms: count,
    hinted_keys: count.optional().describe("Only if it made no listing: how many keys it looked up."),
    counts: z.object({
      listed: count,
      unchanged: count,
      ingested: count,
      duplicates: count,
      updated: count,
      failed: count,
      unread: count.optional(),
      skipped: count,
      cold: count.optional(),
      retracted: count,
      gone: count,
      deleted: count,
      bytes_read: count,
      quads_added: count,
      quads_removed: count,
    }),
    steps: z.record(z.string(), step).describe("The pipeline as it was in this run, by id."),
    rules: z.record(z.string(), ruleCounts).optional().describe("By name, if the run came to any."),
    waiting_for: z
      .string()
      .optional()
      .describe("Only while one of the daemon's runs lacks a worker or its queue."),
    total: count
      .optional()
      .describe("Only during one of the daemon's runs, once it is known: how many objects it will list."),
    changes: changeCounts.optional().describe("Left out until it has ended."),
    error: problem.optional().describe("The first problem of the run as a whole."),
  })
  .meta({ id: "RunSummary" });

export const run = runSummary
  .omit({ error: true })
  .extend({ errors: z.array(problem), warnings: z.array(problem) })
  .meta({ id: "Run", description: "A manifest. It holds the first 1,000 errors and warnings." });

export const source = z
  .object({
    name: z.string(),
    input_path: z.string(),
    output_path: z.string().optional(),
    graph_name: z.string(),
    pipeline: z.string(),
    configured: z.boolean().describe("False for one that only the ledger knows."),
    runnable: z.boolean().describe("Whether the daemon can run it."),
    not_runnable: z.string().optional().describe("Why it cannot, and what to do."),
    schedule: z.string().optional(),
    timezone: z.string().optional(),
    next_run_at: time.optional(),
    running: z.boolean().describe("In the daemon, or in another process."),
    queued: z.boolean().describe("Another run follows as soon as it can."),
    objects: z.object({ present: count, consumed: count, gone: count }),
    files: count,
    failed: count,
    cold: count.optional().describe("Objects that wait for bytes in cold storage."),
    unread: count.describe("Files that were not read, in whole or in part."),
    stale: z
      .array(
        z.object({
          reason: z.enum([
            "failed",
            "cold",
            "content_unavailable",
            "last_good",
            "held_removal",
            "outside_filters",
            "settings_changed",
            "unresolved",
          ]),
          objects: count,
          key: z.string().optional(),
          message: z.string(),
        }),
      )
      .describe("What the graph holds that a clean run would not."),
    last_run: runSummary.optional().describe("The newest run. While it is running, this is its progress."),
    last_success_at: time.optional(),
    last_error: z
      .object({ code: z.string(), message: z.string(), at: time })
      .optional()
      .describe("Why the daemon's last attempt left no manifest, such as a bucket that is not there."),
  })
  .meta({ id: "Source" });

export const sourceList = z.object({
  sources: z.array(source),
  quads: count.describe("In all graphs."),
  backlog: count.describe("Commits that a remote store has yet to receive."),
  rules: z.array(rule).optional().describe("Left out if there are none."),
  outputs: z.array(output).optional().describe("Left out if there are none."),
});
export const sourceParams = z.object({ name: z.string() });

export const storeState = z.object({
  state: z
    .enum(["current", "behind", "incomplete", "unreachable"])
    .describe("Incomplete: it was wiped, or has not been filled yet."),
  remote: z.boolean().describe("Whether it is a SPARQL server, which Quadmill cannot make stop a query."),
  error: apiError.optional().describe("Why it is unreachable."),
});

export const historyRange = z.object({
  begins_at: time.optional().describe("Left out if no history is kept."),
});

export const access = z
  .object({
    name: z.string().optional().describe("The token's name. Left out if the daemon has no tokens."),
    can: z.array(z.enum(PERMISSIONS)),
  })
  .meta({ id: "Access" });

export const removalsQuery = z.strictObject({
  objects: z.coerce
    .number()
    .int()
    .positive()
    .describe("How many are held. The run retracts none if more are missing."),
});

export const accepted = z
  .object({
    source: z.string(),
    status: z
      .enum(["started", "queued", "ignored"])
      .describe(
        "Queued: it follows the run that is under way. Ignored: its events name no key of the source.",
      ),
  })
  .meta({ id: "Accepted" });

export const attempt = z
  .object({
    source: z.string(),
    code: z.string(),
    message: z.string(),
    at: time.describe("The last time."),
    times: count.describe("How often in a row it happened."),
  })
  .meta({ id: "Attempt", description: "A run of the daemon's that could not start." });

export const runsQuery = z.strictObject({
  ...ofSource,
  status: runSummary.shape.status.optional().describe("Attempts count as failed."),
  order: orderBy("started", "ms", "quads").default("-started"),
  ...paging,
});
export const runPage = z.object({
  runs: z.array(runSummary),
  attempts: z
    .array(attempt)
    .optional()
    .describe(
      "Those from the time that this page covers. Only in the order of starts, and if there are any.",
    ),
  next,
});
export const runParams = z.object({ id: z.string().describe("A run's id, or a unique start of it.") });

const fileFacts = {
  sha256,
  iri: z.string().describe("The doc:File."),
  size: count,
  media_type: z.string(),
};

const object = z
  .object({
    source: z.string(),
    key: z.string(),
    path: z.string().describe("Where it is, or was."),
    state: z.enum(["present", "consumed", "gone"]),
    modified_at: time,
    archive_path: z.string().optional().describe("Its archived copy."),
    failed: z.boolean(),
  })
  .meta({ id: "Object" });

export const file = z
  .object({
    ...fileFacts,
    name: z.string(),
    objects: z.array(object).describe("The first 100 objects that hold it."),
  })
  .meta({ id: "File" });

const fileState = z.enum(["failed", "unread", "replaced", "gone"]);
export const filesQuery = z.strictObject({
  ...ofSource,
  key: keyFilter,
  state: fileState.optional().describe("Only files in this state."),
  order: z
    .enum(["hash", ...orderBy("path", "size", "modified").options])
    .default("hash")
    .describe("In any order but by hash, each page takes a scan of the objects."),
  ...paging,
});
const listed = z
  .object({ source: z.string(), key: z.string(), modified_at: time, states: z.array(fileState) })
  .describe("The object that gives it its place, and the file's states. Left out in the order of hashes.");
export const filePage = z.object({ files: z.array(file.extend({ listed: listed.optional() })), next });
export const fileParams = z.object({ sha256 });

export const failure = z
  .object({
    ...problem.shape,
    source: z.string(),
    key: z.string(),
    attempts: count,
    since: time,
    retry_at: time.optional().describe("Left out for a permanent failure."),
    halts: z.boolean().optional().describe("Its step was stopped by an error that would hit every file."),
  })
  .meta({ id: "Failure" });

export const failuresQuery = z.strictObject({
  ...ofSource,
  key: keyFilter,
  order: orderBy("key", "code", "since").optional(),
  ...paging,
});
export const failurePage = z.object({ failures: z.array(failure), next });

const unread = z
  .object({
    source: z.string(),
    key: z.string(),
    step: z.string().nullable().describe("Null if no step reads the file."),
    part: z.string().optional().describe("Left out if the whole file was not read."),
    code: z.string(),
    message: z.string(),
  })
  .meta({ id: "Unread" });
export const unreadQuery = failuresQuery.extend({ order: orderBy("key", "code").optional() });
export const unreadPage = z.object({ unread: z.array(unread), next });

export const hit = z
  .object({
    name: z.string().describe("The file's name."),
    file: z.string().describe("The doc:File."),
    chunk: z.string().describe("The doc:Chunk."),
    state: z.enum(["current", "replaced", "gone"]).describe("Of its file. Current hits come first."),
    score: z.number(),
    text: z.string(),
    snippet: z.string(),
    page: z.int().optional(),
    section: z.string().optional(),
  })
  .meta({ id: "Hit" });

export const searchQuery = z
  .strictObject({
    q: z.string().max(10_000).optional().describe("Any text. It may be left out if `entity` is given."),
    entity: z
      .string()
      .max(2000)
      .optional()
      .describe("Only the passages about this entity, by a name or its IRI."),
    graph: z.string().optional().describe("Only this graph."),
    limit: limit(10, 100),
    after: paging.after,
  })
  .refine(({ q, entity }) => (q ?? entity) !== undefined, { path: ["q"], error: "give q, or entity" });
export const hitPage = z.object({ hits: z.array(hit), next });
