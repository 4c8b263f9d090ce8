// /api. docs/api.md describes it.
import type { FastifyInstance } from "fastify";
import { demand } from "../access.js";
import type { Service } from "../service.js";
import { ACCESS_ROUTE } from "./access.js";
import { ASSERTION_ROUTES } from "./assertions.js";
import { CHANGE_ROUTES } from "./changes.js";
import { sendFile } from "./download.js";
import { FILE_DETAIL_ROUTES } from "./file-details.js";
import { HISTORY_ROUTE } from "./history.js";
import { LOOKUP_ROUTES } from "./lookup.js";
import { openApiDocument } from "./openapi.js";
import { route } from "./route.js";
import * as schemas from "./schemas.js";
import { adoptIfByLocation, confirmRemovals, getSource, listSources, withProgress } from "./sources.js";
import { STORE_ROUTE } from "./store.js";
import { startRun } from "./start-run.js";

const ROUTES = [
  route(
    {
      id: "listSources",
      path: "/api/sources",
      needs: "read",
      summary: "The sources, each with its counts, its schedule and its newest run",
      body: schemas.sourceList,
    },
    ({ service, signal }) => listSources(service, signal),
  ),
  route(
    {
      id: "getSource",
      path: "/api/sources/{name}",
      needs: "read",
      summary: "One source",
      params: schemas.sourceParams,
      body: schemas.source,
    },
    ({ service, params, signal }) => getSource(service, params.name, signal),
  ),
  route(
    {
      id: "startRun",
      method: "POST",
      path: "/api/sources/{name}/runs",
      needs: "run",
      summary: "Run a source now. Calls in a burst share a run, and S3 events may name its keys",
      params: schemas.sourceParams,
      body: schemas.accepted,
    },
    async ({ service, params, reply, signal }) => {
      await adoptIfByLocation(service, params.name, signal);
      return { source: params.name, status: await startRun(service, params.name, reply.request.raw) };
    },
  ),
  route(
    {
      id: "retryFailures",
      method: "POST",
      path: "/api/sources/{name}/retry",
      needs: "run",
      summary: "Run a source now, and try each of its failed files again",
      params: schemas.sourceParams,
      body: schemas.accepted,
    },
    async ({ service, params, signal }) => {
      await adoptIfByLocation(service, params.name, signal);
      return { source: params.name, status: service.runNow(params.name, "retry") };
    },
  ),
  route(
    {
      id: "confirmRemovals",
      method: "POST",
      path: "/api/sources/{name}/removals",
      needs: "run",
      summary:
        "Run a source now, and let it retract the objects that are held back as a mass removal. Needs read too",
      params: schemas.sourceParams,
      query: schemas.removalsQuery,
      body: schemas.accepted,
    },
    async ({ service, params, query, reply, signal }) => {
      // A webhook's token must neither learn the count nor empty the graph.
      demand(reply, "read");
      return {
        source: params.name,
        status: await confirmRemovals(service, params.name, query.objects, signal),
      };
    },
  ),
  route(
    {
      id: "listRuns",
      path: "/api/runs",
      needs: "read",
      summary: "The runs that are kept, newest first",
      query: schemas.runsQuery,
      body: schemas.runPage,
    },
    async ({ service, query, signal }) => {
      const page = await service.read("runs", query, signal);
      const live = service.activities();
      return { ...page, runs: page.runs.map((run) => withProgress(run, live.get(run.source)?.progress)) };
    },
  ),
  route(
    {
      id: "getRun",
      path: "/api/runs/{id}",
      needs: "read",
      summary: "One run's manifest",
      params: schemas.runParams,
      body: schemas.run,
    },
    async ({ service, params, signal }) => {
      const run = await service.read("run", params.id, signal);
      return withProgress(run, service.activities().get(run.source)?.progress);
    },
  ),
  route(
    {
      id: "listFiles",
      path: "/api/files",
      needs: "read",
      summary: "The files, by hash, path, size or time",
      query: schemas.filesQuery,
      body: schemas.filePage,
    },
    ({ service, query, signal }) => service.read("files", query, signal),
  ),
  route(
    {
      id: "getFile",
      path: "/api/files/{sha256}",
      needs: "read",
      summary: "One file, and the objects that hold it",
      params: schemas.fileParams,
      body: schemas.file,
    },
    ({ service, params, signal }) => service.read("file", params.sha256, signal),
  ),
  route(
    {
      id: "downloadFile",
      path: "/api/files/{sha256}/content",
      needs: "download",
      summary: "A file's bytes, from its source or its archive, checked against its hash",
      params: schemas.fileParams,
    },
    ({ service, params, reply, signal }) => sendFile(service, params.sha256, reply, signal),
  ),
  route(
    {
      id: "listFailures",
      path: "/api/failures",
      needs: "read",
      summary: "The objects that failed, once for each cause",
      query: schemas.failuresQuery,
      body: schemas.failurePage,
    },
    ({ service, query, signal }) => service.read("failures", query, signal),
  ),
  route(
    {
      id: "listUnread",
      path: "/api/unread",
      needs: "read",
      summary: "The files, and the parts of files, that were not read",
      query: schemas.unreadQuery,
      body: schemas.unreadPage,
    },
    ({ service, query, signal }) => service.read("unread", query, signal),
  ),
  route(
    {
      id: "search",
      path: "/api/search",
      needs: "read",
      summary: "The passages that best match a text, or are about an entity, best first",
      query: schemas.searchQuery,
      body: schemas.hitPage,
    },
    ({ service, query, signal }) => service.read("search", { ...query, q: query.q ?? "" }, signal),
  ),
  ...LOOKUP_ROUTES,
  ...ASSERTION_ROUTES,
  ...FILE_DETAIL_ROUTES,
  ...CHANGE_ROUTES,
  HISTORY_ROUTE,
  STORE_ROUTE,
  ACCESS_ROUTE,
];

export function apiRoutes(app: FastifyInstance, service: Service): void {
  const document = openApiDocument(ROUTES);
  void app.register((scope, _options, done) => {
    // A webhook may send a body of any type and size. Fastify reads none, so that none is refused.
    scope.removeAllContentTypeParsers();
    scope.addContentTypeParser("*", (_request, _body, parsed) => parsed(null));
    for (const url of ["/api", "/api/openapi.json"])
      scope.get(url, { config: { needs: "any token" } }, () => document);
    for (const declared of ROUTES) {
      const { method = "GET", path, needs } = declared;
      scope.route({
        method,
        url: path.replace(/\{(\w+)\}/g, ":$1"),
        config: { needs },
        handler: (_request, reply) => declared.answer(service, reply.code(method === "POST" ? 202 : 200)),
      });
    }
    done();
  });
}
