// A SPARQL server that was wiped still answers queries, with nothing. Only its marker tells.
import { z } from "zod";
import { sparqlServerOf } from "../../config/schema.js";
import { route } from "./route.js";
import { apiError } from "./schemas.js";

export const storeState = z.object({
  state: z
    .enum(["current", "behind", "incomplete", "unreachable"])
    .describe("Incomplete: it was wiped, or has not been filled yet."),
  error: apiError.optional().describe("Why it is unreachable."),
});

export const STORE_ROUTE = route(
  {
    id: "getStore",
    path: "/api/store",
    needs: "read",
    summary: "Whether queries see the whole graph. It asks the SPARQL server, if there is one",
    body: storeState,
  },
  async ({ service }) => {
    // The other stores catch up before they answer.
    const asked =
      sparqlServerOf(service.config()) && (await service.use((quadmill) => quadmill.storeStatus()));
    return asked ?? { state: "current" as const };
  },
);
