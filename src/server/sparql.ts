// /sparql: the SPARQL 1.1 Protocol, for queries only.
import { Readable } from "node:stream";
import { finished } from "node:stream/promises";
import type { FastifyInstance, FastifyReply, FastifyRequest } from "fastify";
import Negotiator from "negotiator";
import type { Logger } from "pino";
import { iriProblem } from "../rdf/iri-check.js";
import type { QueryAnswer } from "../store/store.js";
import { piecesOf } from "../store/stream-answer.js";
import { demand } from "./access.js";
import { clientGone } from "./client-gone.js";
import { describeError, HttpError } from "./http-error.js";
import type { Service } from "./service.js";
import { GRAPH_FORMATS, RESULT_FORMATS, type Format } from "./sparql-formats.js";
import { readOperation } from "./sparql-request.js";

export function sparqlRoutes(app: FastifyInstance, service: Service, log: Logger): void {
  // A scope of its own, so that other routes keep Fastify's parsers.
  void app.register((scope, _options, done) => {
    scope.removeAllContentTypeParsers();
    scope.addContentTypeParser("*", { parseAs: "buffer" }, (_request, body, parsed) => parsed(null, body));
    scope.all("/sparql", { config: { needs: "read" } }, (request, reply) =>
      answer(service, log, request, reply),
    );
    done();
  });
}

async function answer(
  service: Service,
  log: Logger,
  request: FastifyRequest,
  reply: FastifyReply,
): Promise<Buffer | void> {
  if (!["GET", "HEAD", "POST"].includes(request.method)) {
    reply.header("allow", "GET, HEAD, POST");
    throw new HttpError(405, "method_not_allowed", "send a query with GET or POST");
  }
  reply.header("vary", "Accept, Origin");
  const operation = readOperation(request);
  if (operation?.at !== undefined) demand(reply, "download");
  // Negotiate both kinds of format: the query's form is known only once the store has parsed it.
  const results = negotiate(request, RESULT_FORMATS);
  const graph = negotiate(request, GRAPH_FORMATS);
  if (!results && !graph) throw notAcceptable([...RESULT_FORMATS, ...GRAPH_FORMATS]);

  const signal = clientGone(reply);
  const { sparql, ...dataset } = operation ?? { sparql: describeService(request) };
  const query = {
    ...dataset,
    sparql,
    resultsType: (results ?? RESULT_FORMATS[0]).type,
    graphType: (graph ?? GRAPH_FORMATS[0]).type,
    signal,
  };
  const setHeaders = ({ form, mediaType }: Omit<QueryAnswer, "body">) => {
    const tabular = form === "select" || form === "ask";
    if (!(tabular ? results : graph)) throw notAcceptable(tabular ? RESULT_FORMATS : GRAPH_FORMATS);
    const type = mediaType.replace(/;.*/s, "");
    // A document's text inside XML must never run as a page of this origin.
    reply.header("content-security-policy", "default-src 'none'");
    reply.header("content-type", type.startsWith("text/") ? `${type}; charset=utf-8` : type);
  };
  return service.use(async (quadmill) => {
    // HTTP/1.0 has no chunks, so its client could not tell a stream that was cut from one that ended.
    if (request.raw.httpVersion === "1.0" || request.method === "HEAD") {
      const whole = await quadmill.query(sparql, query);
      setHeaders(whole);
      return Buffer.from(whole.body);
    }
    const stream = await quadmill.queryStream(query);
    try {
      setHeaders(stream);
      return stream.rest ? await sendPieces(reply, piecesOf(stream), log) : Buffer.from(stream.first);
    } finally {
      await stream.rest?.return(undefined);
    }
  });
}

/** If the pieces fail, Fastify cuts the connection without the last chunk, which every client takes for an error. */
async function sendPieces(reply: FastifyReply, pieces: AsyncIterable<string>, log: Logger): Promise<void> {
  const body = Readable.from(pieces, { objectMode: false }).once("error", (error) => {
    const { status, code, message } = describeError(error);
    if (status !== 499) log.warn({ route: "/sparql", code }, `an answer was cut short: ${message}`);
  });
  // Wait for the raw response: awaiting the reply itself would never end if the client left.
  await finished(reply.send(body).raw).catch(() => undefined);
  body.destroy();
}

function negotiate({ headers }: FastifyRequest, formats: readonly Format[]): Format | undefined {
  const offered = [...formats.map(({ type }) => type), ...formats.flatMap(({ aliases }) => aliases)];
  // Everything is UTF-8, and Negotiator would take a charset for a part of the type.
  const accept = headers.accept?.replace(/;\s*charset="?utf-8"?/gi, "") || "*/*";
  const chosen = new Negotiator({ headers: { accept } }).mediaType(offered) ?? "";
  return formats.find(({ type, aliases }) => type === chosen || aliases.includes(chosen));
}

const notAcceptable = (formats: readonly Format[]) =>
  new HttpError(
    406,
    "not_acceptable",
    `the Accept header must allow one of ${formats.map(({ type }) => type).join(", ")}`,
  );

/** SPARQL 1.1 Service Description, as a query, so that the store writes it in whichever format was asked for. */
function describeService({ protocol, host }: FastifyRequest): string {
  const endpoint = `${protocol}://${host}/sparql`;
  if (iriProblem(endpoint)) throw new HttpError(400, "bad_request", "the Host header is not a host name");
  const formats = [...RESULT_FORMATS, ...GRAPH_FORMATS].map(({ iri }) => `<${iri}>`);
  return `PREFIX sd: <http://www.w3.org/ns/sparql-service-description#>
    CONSTRUCT {
      <${endpoint}> a sd:Service ;
        sd:endpoint <${endpoint}> ;
        sd:supportedLanguage sd:SPARQL11Query ;
        sd:resultFormat ${formats.join(", ")} .
    } WHERE {}`;
}
