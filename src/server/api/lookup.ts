// /api/entity and /api/paths. They are queries, so the daemon's own store answers them.
import * as schemas from "./lookup-schemas.js";
import { route } from "./route.js";

export const LOOKUP_ROUTES = [
  route(
    {
      id: "getEntity",
      path: "/api/entity",
      needs: "read",
      summary: "An entity by any of its names, with its facts, their citations, and its neighbours",
      query: schemas.entityQuery,
      body: schemas.entity,
    },
    ({ service, query: { name, include_ended, ...options }, signal }) =>
      service.use((quadmill) =>
        quadmill.entity(name, { ...options, include_ended: include_ended === "true", signal }),
      ),
  ),
  route(
    {
      id: "findPaths",
      path: "/api/paths",
      needs: "read",
      summary: "The chains of facts between two entities, shortest first",
      query: schemas.pathsQuery,
      body: schemas.paths,
    },
    ({ service, query: { from, to, include_ended, ...options }, signal }) =>
      service.use((quadmill) =>
        quadmill.paths(from, to, { ...options, include_ended: include_ended === "true", signal }),
      ),
  ),
];
