import { z } from "zod";
import { version } from "../../version.js";
import type { Route } from "./route.js";
import { apiError } from "./schemas.js";

const json = (schema: unknown) => ({ "application/json": { schema } });

/** Zod's "input" form allows properties that the schema does not name, so later releases can add some. */
const jsonSchema = (schema: z.ZodObject) =>
  JSON.parse(
    JSON.stringify(z.toJSONSchema(schema, { io: "input" })).replaceAll('"#/$defs/', '"#/components/schemas/'),
  ) as { properties: Record<string, { description?: string }>; required?: string[]; $defs?: object };

function parametersOf(schema: z.ZodObject | undefined, place: "path" | "query") {
  const { properties, required = [] } = jsonSchema(schema ?? z.object({}));
  return Object.entries(properties).map(([name, { description, ...rest }]) => ({
    name,
    in: place,
    required: required.includes(name),
    description,
    schema: rest,
  }));
}

export function openApiDocument(routes: Route[]): object {
  const bodies = routes.flatMap(({ id, body }) => (body ? [[id, body] as const] : []));
  const { properties, $defs } = jsonSchema(z.object({ ...Object.fromEntries(bodies), error: apiError }));
  const paths: Record<string, object> = {};
  for (const { id, method = "GET", path, needs, summary, params, query, body } of routes) {
    const content = body ? json(properties[id]) : { "application/octet-stream": {} };
    const operation = {
      operationId: id,
      summary,
      "x-needs": needs,
      parameters: [...parametersOf(params, "path"), ...parametersOf(query, "query")],
      responses: {
        ...(method === "POST"
          ? { 202: { description: "Accepted", content } }
          : { 200: { description: "OK", content } }),
        default: { description: "An error", content: json(properties.error) },
      },
    };
    paths[path] = { ...paths[path], [method.toLowerCase()]: operation };
  }
  return {
    openapi: "3.1.0",
    info: { title: "Quadmill", version, description: "SPARQL is at /sparql, by the SPARQL 1.1 Protocol." },
    paths,
    security: [{}, { token: [] }],
    components: {
      schemas: $defs,
      securitySchemes: {
        token: {
          type: "http",
          scheme: "bearer",
          description: "server.token, or one of server.tokens whose `can` has the operation's `x-needs`.",
        },
      },
    },
  };
}
