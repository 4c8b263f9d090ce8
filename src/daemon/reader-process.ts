// The entry of a process that reads the ledger for the daemon. SQLite is synchronous, and HTTP must not wait.
import { connect } from "../rpc.js";
import type { Reports } from "../server/service.js";
import type { DaemonCalls, ReaderCalls } from "./reader.js";
import { openReports } from "./reports.js";

let reports: Reports | undefined;

const daemon: DaemonCalls = connect<DaemonCalls>(process, {
  read: ({ config, report, argument }) =>
    (reports ??= openReports(config, (request) => daemon.query({ ...request, signal: undefined })))[report](
      argument as never,
    ),
} satisfies ReaderCalls);
process.on("disconnect", () => process.exit(0));

// Ctrl-C and service managers signal every process of the group. This one must go on answering until the daemon ends it.
for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(name, () => undefined);
