// The daemon's HTTP side. Each family of routes is a function of the app and the service.
import Fastify, { type FastifyInstance, type FastifyReply } from "fastify";
import type { Logger } from "pino";
import { EntityRefusal } from "../lookup/refusal.js";
import { placeIn } from "../sparql/mistake.js";
import { guardAccess } from "./access.js";
import { apiRoutes } from "./api/routes.js";
import { consoleRoutes } from "./console.js";
import { describeError, HttpError, MAX_BODY_BYTES } from "./http-error.js";
import { metricsRoute } from "./metrics.js";
import type { Service } from "./service.js";
import { sparqlRoutes } from "./sparql.js";

/** Node's 16 KiB is too little for the queries that some clients send with GET. */
const MAX_HEADER_BYTES = 128 * 1024;

/** How often Node checks that a client is still reading its answer. A stalled one is cut off within twice this time. */
export const STALL_MS = 60_000;

export function buildServer(service: Service, log: Logger, stallMs = STALL_MS): FastifyInstance {
  // Fastify gets no logger: it would log URLs, and a URL can contain a user's query.
  const app = Fastify({
    bodyLimit: MAX_BODY_BYTES,
    http: { maxHeaderSize: MAX_HEADER_BYTES },
    requestTimeout: 60_000,
    routerOptions: { ignoreTrailingSlash: true, maxParamLength: 1000 },
    // A path that cannot be decoded reaches neither a route nor the error handler.
    frameworkErrors(error, _request, reply: FastifyReply) {
      const { status, code, message } = describeError(error);
      void reply.code(status).send({ code, message });
    },
  });

  app.setErrorHandler((error, request, reply) => {
    const { status, code, message } = describeError(error);
    const fields = { route: request.routeOptions.url, status, code };
    if (code === "internal_error") log.error({ ...fields, err: error }, "a request failed");
    else if (status >= 500) log.warn(fields, message);
    const candidates = error instanceof EntityRefusal ? error.candidates : undefined;
    const place = code === "invalid_query" ? placeIn(message) : undefined;
    if (status === 503) reply.header("retry-after", "1");
    return reply
      .code(status)
      .type("application/json")
      .send({ code, message, candidates, ...place });
  });
  app.setNotFoundHandler(() => {
    throw new HttpError(
      404,
      "not_found",
      "nothing is here; queries go to /sparql, and /api lists the other routes",
    );
  });
  // Fastify's `close` ends only idle connections. A busy one that was then kept alive would delay the exit.
  app.addHook("onSend", (_request, reply, _payload, done) => {
    if (service.unready() === "stopping") reply.header("connection", "close");
    done();
  });
  // An unread answer takes up memory, or room in the spool. The timer starts only once the answer is ready.
  app.addHook("onSend", (_request, { raw }, _payload, done) => {
    raw.setTimeout(stallMs, () => raw.destroy());
    done();
  });
  app.addHook("onResponse", ({ method, routeOptions, caller }, reply, done) => {
    const [status, ms] = [reply.statusCode, Math.round(reply.elapsedTime)];
    log.debug({ method, route: routeOptions.url, token_name: caller?.name, status, ms }, "request");
    done();
  });

  guardAccess(app, () => service.config().server);
  metricsRoute(app, service);
  healthRoutes(app, service);
  apiRoutes(app, service);
  sparqlRoutes(app, service, log);
  consoleRoutes(app);
  return app;
}

function healthRoutes(app: FastifyInstance, service: Service): void {
  const options = { config: { needs: "nothing" } } as const;
  app.get("/healthz", options, () => ({ status: "ok", instance: service.instance }));
  app.get("/readyz", options, (_request, reply) => {
    const reason = service.unready();
    return reply.code(reason ? 503 : 200).send({ status: reason ?? "ready" });
  });
}
