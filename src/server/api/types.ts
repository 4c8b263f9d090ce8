// The bodies of /api as types, for the routes and for the console. docs/api.md describes the routes.
// Import only files of schemas here. A route would bring the whole daemon into the browser's type check.
import type { z } from "zod";
import type { runChangePage, runFactPage } from "./change-schemas.js";
import type { assertionPage, fileState, resourcePage } from "./file-schemas.js";
import type { paths } from "./lookup-schemas.js";
import type * as schemas from "./schemas.js";

/** GET /api/history */
export type HistoryRange = z.infer<typeof schemas.historyRange>;
/** GET /api/access */
export type Access = z.infer<typeof schemas.access>;

/** GET /api/sources. Poll it for progress: `last_run` is live while its status is "running". */
export type SourceList = z.infer<typeof schemas.sourceList>;
/** GET /api/sources/{name} */
export type Source = z.infer<typeof schemas.source>;
/** 202 from POST /api/sources/{name}/runs, and from POST /api/sources/{name}/retry. Neither needs a body. */
export type Accepted = z.infer<typeof schemas.accepted>;

/** GET /api/runs?source&status&order&limit&after: newest first. */
export type RunPage = z.infer<typeof schemas.runPage>;
export type RunSummary = z.infer<typeof schemas.runSummary>;
export type Attempt = z.infer<typeof schemas.attempt>;
/** GET /api/runs/{id}/changes?change&key&order&limit&after */
export type RunChangePage = z.infer<typeof runChangePage>;
/** GET /api/runs/{id}/facts?change&contains&limit&after */
export type RunFactPage = z.infer<typeof runFactPage>;
/** GET /api/runs/{id}. Each of its `steps` has `after`, which draws the pipeline. */
export type Run = z.infer<typeof schemas.run>;

/** GET /api/files?source&key&state&order&limit&after */
export type FilePage = z.infer<typeof schemas.filePage>;
/** GET /api/files/{sha256}. Its bytes are at /api/files/{sha256}/content. */
export type ApiFile = z.infer<typeof schemas.file>;

/** GET /api/failures?source&key&order&limit&after */
export type FailurePage = z.infer<typeof schemas.failurePage>;
export type Failure = z.infer<typeof schemas.failure>;
/** GET /api/unread?source&key&order&limit&after */
export type UnreadPage = z.infer<typeof schemas.unreadPage>;

/** GET /api/search?q&entity&graph&limit&after */
export type HitPage = z.infer<typeof schemas.hitPage>;
export type Hit = z.infer<typeof schemas.hit>;

/** GET /api/store */
export type StoreState = z.infer<typeof schemas.storeState>;
/** GET /api/assertions?subject&predicate&object&limit&after */
export type AssertionPage = z.infer<typeof assertionPage>;
/** GET /api/files/{sha256}/resources?kind&contains&sort&descending&resource&limit&after */
export type ResourcePage = z.infer<typeof resourcePage>;
/** One of the `files` of GET /api/file-states?sha256 */
export type FileState = z.infer<typeof fileState>;
/** GET /api/paths?from&to */
export type Paths = z.infer<typeof paths>;
