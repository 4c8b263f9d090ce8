// A route is declared once: the same declaration checks its requests and goes into the OpenAPI document.
import type { FastifyReply } from "fastify";
import { z } from "zod";
import type { Need } from "../access.js";
import { clientGone } from "../client-gone.js";
import { HttpError } from "../http-error.js";
import type { Service } from "../service.js";

interface Call<Params, Query> {
  service: Service;
  params: Params;
  query: Query;
  reply: FastifyReply;
  signal: AbortSignal;
}

interface Declaration<Params = z.ZodObject, Query = z.ZodObject, Body = z.ZodType> {
  /** The operationId, which generated clients use as a method's name. */
  id: string;
  /** A POST is answered with 202. */
  method?: "GET" | "POST";
  /** With parameters in braces. */
  path: string;
  needs: Need;
  summary: string;
  params?: Params;
  query?: Query;
  /** Left out for a route that sends bytes. */
  body?: Body;
}

export interface Route extends Declaration {
  answer(service: Service, reply: FastifyReply): Promise<unknown>;
}

export function route<Params extends z.ZodObject, Query extends z.ZodObject, Body extends z.ZodType>(
  declaration: Declaration<Params, Query, Body>,
  handle: (call: Call<z.output<Params>, z.output<Query>>) => z.output<Body> | Promise<z.output<Body>>,
): Route {
  return {
    ...declaration,
    async answer(service, reply) {
      const params = checked(declaration.params, reply.request.params);
      const query = checked(declaration.query, reply.request.query);
      return handle({ service, params, query, reply, signal: clientGone(reply) });
    },
  };
}

function checked<Schema extends z.ZodObject>(schema: Schema | undefined, given: unknown): z.output<Schema> {
  // HTML forms send their empty fields.
  const filled = Object.entries(given as object).filter(([name, value]) => value !== "" || name === "q");
  const { data, error } = (schema ?? z.object()).safeParse(Object.fromEntries(filled));
  if (!error) return data as z.output<Schema>;
  const problems = error.issues.map(({ path, message }) => [...path, message].join(": "));
  throw new HttpError(400, "bad_request", problems.join("; "));
}
