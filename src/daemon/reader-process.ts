// The entry of a process that reads the ledger for the daemon. SQLite is synchronous, and HTTP must not wait.
import type { Reports } from "../server/service.js";
import { packError, type Answer, type Question } from "./messages.js";
import { openReports } from "./reports.js";

let reports: Reports | undefined;

async function answer({ config, report, argument }: Question): Promise<Answer> {
  try {
    reports ??= openReports(config);
    return { value: await reports[report](argument as never) };
  } catch (error) {
    return { error: packError(error) };
  }
}

process.on("message", (question: Question) => {
  void answer(question).then((reply) => process.send?.(reply, () => undefined));
});
process.on("disconnect", () => process.exit(0));

// Ctrl-C and service managers signal every process of the group, while requests are still being answered.
for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(name, () => undefined);
