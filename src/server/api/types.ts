// The bodies of /api as types, for the routes and for the console. docs/api.md describes the routes.
import type { z } from "zod";
import type * as schemas from "./schemas.js";

/** GET /api/sources. Poll it for progress: `last_run` is live while its status is "running". */
export type SourceList = z.infer<typeof schemas.sourceList>;
/** GET /api/sources/{name} */
export type Source = z.infer<typeof schemas.source>;
/** 202 from POST /api/sources/{name}/runs, and from POST /api/sources/{name}/retry. Neither needs a body. */
export type Accepted = z.infer<typeof schemas.accepted>;

/** GET /api/runs?source&limit&after: newest first. */
export type RunPage = z.infer<typeof schemas.runPage>;
export type RunSummary = z.infer<typeof schemas.runSummary>;
/** GET /api/runs/{id}. Each of its `steps` has `after`, which draws the pipeline. */
export type Run = z.infer<typeof schemas.run>;

/** GET /api/files?source&key&limit&after */
export type FilePage = z.infer<typeof schemas.filePage>;
/** GET /api/files/{sha256}. Its bytes are at /api/files/{sha256}/content. */
export type ApiFile = z.infer<typeof schemas.file>;

/** GET /api/failures?source&limit&after */
export type FailurePage = z.infer<typeof schemas.failurePage>;
export type Failure = z.infer<typeof schemas.failure>;

/** GET /api/search?q&entity&graph&limit&after */
export type HitPage = z.infer<typeof schemas.hitPage>;
export type Hit = z.infer<typeof schemas.hit>;
