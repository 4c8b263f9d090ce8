// A SPARQL server that was wiped still answers queries, with nothing. Only its marker tells.
import { sparqlServerOf } from "../../config/schema.js";
import { route } from "./route.js";
import { storeState } from "./schemas.js";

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
    return { state: "current" as const, ...asked, remote: Boolean(asked) };
  },
);
