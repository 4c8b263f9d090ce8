// What the caller may do, so that a client need not offer what would be refused.
import { route } from "./route.js";
import { access } from "./schemas.js";

export const ACCESS_ROUTE = route(
  {
    id: "getAccess",
    path: "/api/access",
    needs: "any token",
    summary: "The name of the caller's token, and what it allows",
    body: access,
  },
  ({ reply }) => ({ name: reply.request.caller.name, can: [...reply.request.caller.can] }),
);
