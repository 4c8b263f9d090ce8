import { z } from "zod";
import { azureKeys, azureSchema } from "./kinds/azure.js";
import { kafkaKeys } from "./kinds/kafka.js";
import { pluginKeys } from "./kinds/plugin.js";
import { s3Schema } from "./kinds/s3.js";
import { sqlKeys } from "./kinds/sql.js";
import { webKeys } from "./kinds/web.js";
import { outputSchema } from "./output-schema.js";
import { pipelineSchema } from "./pipeline-schema.js";
import { ruleSchema } from "./rule-schema.js";
import { serverSchema } from "./server-schema.js";
import { duration, size } from "./unit-schemas.js";

export const DEFAULT_GRAPH = "http://ontology.naas.ai/graph/document";
export const DEFAULT_PROCESSOR = "http://ontology.naas.ai/abi/document/FileIngestionProcessor";

const text = z.string().min(1);
const httpUrl = z.url({ protocol: /^https?$/, error: "expected an http:// or https:// URL" });

export const sourceSchema = z.strictObject({
  name: z
    .string()
    .regex(/^[A-Za-z0-9][\w.-]*$/, { error: "expected ASCII letters, digits, '_', '.' and '-'" }),
  input_path: text,
  output_path: text.optional(),
  graph_name: text.default(DEFAULT_GRAPH),
  processor_iri: text.default(DEFAULT_PROCESSOR),
  recursive: z.boolean().default(true),
  include: z.array(text).default([]),
  exclude: z.array(text).default([]),
  pipeline: text.default("default"),
  delete_from_input: z.boolean().default(false),
  allow_unguarded_delete: z.boolean().default(false),
  /** Left out: "keep" with an archive, "retract" without. */
  on_removed: z.enum(["retract", "keep"]).optional(),
  /** Left out: an overwritten object follows `on_removed`, and a consumed one keeps its facts. */
  on_replaced: z.enum(["retract", "keep"]).optional(),
  keep_last_good: z.boolean().optional(),
  on_failed: z.enum(["keep", "consume"]).default("keep"),
  settle: duration.default("5s"),
  hold: duration.default("10m"),
  /** How many objects are worked on at once. */
  concurrency: z.int().positive().max(1024).default(32),
  schedule: text.optional(),
  timezone: text.default("UTC"),
  /** A webhook's S3 event notifications start a run of just the keys that they name. */
  event_hints: z.boolean().optional(),
  s3: s3Schema.optional(),
  output_s3: s3Schema.optional(),
  ...azureKeys,
  ...webKeys,
  ...sqlKeys,
  ...kafkaKeys,
  ...pluginKeys,
});

export const storeSchema = z
  .strictObject({
    /** Keeps the graph in a native Oxigraph under the data folder. The keys after `command` are for a server instead. */
    on_disk: z.boolean().optional(),
    /** The Oxigraph program. Left out: `oxigraph` on PATH. */
    command: text.optional(),
    query_url: httpUrl.optional(),
    update_url: httpUrl.optional(),
    username: text.optional(),
    password: text.optional(),
    /** Sent as a bearer token. */
    token: z
      .string()
      .regex(/^[!-~]+$/, { error: "expected printable ASCII, with no space or line break" })
      .optional(),
    /** How long a request may be silent. Left out: 60 s. */
    timeout: duration.optional(),
    /** Left out: 3. */
    max_retries: z.int().nonnegative().optional(),
    /** The most bytes of quads in one update. Left out: 2 MB. */
    max_request_size: size.optional(),
    /** Lets a query make the server call other endpoints. */
    allow_service: z.boolean().optional(),
  })
  .refine((store) => store.token === undefined || store.username === undefined, {
    path: ["token"],
    error: "give either a token or a username, not both",
  })
  .refine((store) => store.password === undefined || store.username !== undefined, {
    path: ["password"],
    error: "a password needs a username",
  })
  .superRefine(({ on_disk, command, ...server }, context) => {
    const problem = (key: string, message: string) =>
      context.addIssue({ code: "custom", path: [key], message });
    const keys = Object.entries(server).flatMap(([key, value]) => (value === undefined ? [] : key));
    if (command !== undefined && on_disk === undefined) problem("command", "it needs on_disk: true");
    if (on_disk)
      for (const key of keys) problem(key, "this key is for a SPARQL server, and cannot go with on_disk");
    else if (keys.length > 0 || (on_disk ?? command) === undefined) {
      for (const key of ["query_url", "update_url"]) if (!keys.includes(key)) problem(key, "is required");
    }
  });

const querySchema = z.strictObject({
  timeout: duration.default("30s"),
  /** Of an answer that is built whole. */
  max_result_size: size.default("64MB"),
  /** Of an answer that is streamed. Left out: no limit for the store on disk, and a server's answers are built whole. */
  max_stream_size: size.optional(),
  /** Queries that are running or waiting. */
  max_queue: z.int().positive().default(64),
  /** How long a query may wait behind others, in the embedded store. */
  max_wait: duration.default("30s"),
});

export const queueSchema = z.strictObject({
  /** Empty: no queue, so that a variable can turn it off. */
  redis_url: z
    .string()
    .refine((url) => url === "" || (/^rediss?:\/\/[^/?#]+(\/\d*)?$/.test(url) && URL.canParse(url)), {
      error: "expected redis://[user:password@]host[:port][/database], or rediss:// for TLS",
    }),
  /** Where large results pass through. Left out: the source's archive, or else the source. */
  transfer_path: text.optional(),
});

export const configSchema = z.strictObject({
  data_dir: text.default(".quadmill"),
  s3: s3Schema.optional(),
  azure: azureSchema.optional(),
  store: storeSchema.optional(),
  queue: queueSchema.optional(),
  query: querySchema.prefault({}),
  server: serverSchema.prefault({}),
  /** Child processes that run steps. Left out: one for each core, up to 8. */
  processes: z.int().positive().optional(),
  /** Manifests kept for each source. */
  keep_runs: z.int().min(2).default(200),
  sources: z.array(sourceSchema).default([]),
  pipelines: z.record(z.string(), pipelineSchema).default({}),
  /** Applied to the whole graph after each run, in this order. */
  rules: z.array(ruleSchema).optional(),
  /** How long the ledger remembers what the graph said. 0: not at all. Left out: as it was last told, which at first is 0. */
  history: duration
    // Read as seconds, a 30 that was meant as days would drop the history at the next run.
    .refine((value) => !(Number(value) > 0), 'give a unit, such as "30d"')
    .optional(),
  /** Other systems that are kept in step. */
  outputs: z.array(outputSchema).optional(),
});

export type S3Config = z.infer<typeof s3Schema>;
export interface SourceConfig extends z.infer<typeof sourceSchema> {
  /** The location as it was written, if `input_path` leaves a secret out of it. See secret-location.ts. */
  secret_location?: string;
}
/** The settings of a SPARQL server. */
export type StoreConfig = z.infer<typeof storeSchema> & { query_url: string; update_url: string };
export type QueueConfig = z.infer<typeof queueSchema>;
export type ConfigInput = z.input<typeof configSchema>;

/** A checked configuration. `data_dir` and the sources' local paths are absolute. */
export interface Config extends z.infer<typeof configSchema> {
  sources: SourceConfig[];
  /** What plug-ins and files named in params are relative to. */
  baseDir: string;
  /** "quadmill.yaml:12" for a path such as ["pipelines", "x", "steps", 0], if it came from a file. */
  locate?: (path: readonly PropertyKey[]) => string | undefined;
}

/** Undefined for the embedded store and the store on disk. */
export const sparqlServerOf = ({ store }: Config): StoreConfig | undefined =>
  store?.query_url === undefined ? undefined : (store as StoreConfig);
