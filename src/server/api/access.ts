// What the caller may do, so that a client need not offer what would be refused.
import { z } from "zod";
import { PERMISSIONS } from "../../config/server-schema.js";
import { route } from "./route.js";

export const access = z
  .object({
    name: z.string().optional().describe("The token's name. Left out if the daemon has no tokens."),
    can: z.array(z.enum(PERMISSIONS)),
  })
  .meta({ id: "Access" });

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
