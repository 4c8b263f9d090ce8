// The entry of a process that reads the ledger for the daemon. SQLite is synchronous, and HTTP must not wait.
import { connect } from "../rpc.js";
import type { Reports } from "../server/service.js";
import type { ReaderCalls } from "./reader.js";
import { openReports } from "./reports.js";

let reports: Reports | undefined;

connect(process, {
  read: ({ config, report, argument }) => (reports ??= openReports(config))[report](argument as never),
} satisfies ReaderCalls);
process.on("disconnect", () => process.exit(0));

// Ctrl-C and service managers signal every process of the group. This one must go on answering until the daemon ends it.
for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(name, () => undefined);
