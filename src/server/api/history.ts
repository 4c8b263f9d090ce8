import { route } from "./route.js";
import { historyRange } from "./schemas.js";

export const HISTORY_ROUTE = route(
  {
    id: "getHistory",
    path: "/api/history",
    // It tells nothing of what the history holds.
    needs: "read",
    summary: "The earliest time at which the graph can be seen",
    body: historyRange,
  },
  ({ service, signal }) => service.read("history", undefined, signal),
);
