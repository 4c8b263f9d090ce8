// The entry of the daemon's ingestion process. A large commit blocks its thread for seconds, and HTTP must not wait.
import type { Config } from "../config/schema.js";
import { Refusal } from "../errors.js";
import type { Quadmill } from "../workspace/api.js";
import { open } from "../library/open.js";
import { packError, type Order, type Report } from "./messages.js";

const PROGRESS_EVERY_MS = 250;

const runs = new Map<string, AbortController>();
let opened: Promise<Quadmill> | undefined;

// With a callback, a send to a dead daemon is no error: "disconnect" follows.
const send = (report: Report) => void process.send?.(report, () => undefined);

async function start(config: Config): Promise<Quadmill> {
  const quadmill = await open(config, { warn: (message) => send({ type: "warning", message }) });
  const { problems } = await quadmill.validate();
  if (problems.length === 0) return quadmill;
  await quadmill.close();
  throw new Refusal("invalid_config", problems.join("\n"));
}

async function run({ source, retry }: Order & { type: "run" }, quadmill: Promise<Quadmill>): Promise<void> {
  const controller = new AbortController();
  runs.set(source, controller);
  let sentAt = -Infinity;
  try {
    const manifest = await (
      await quadmill
    ).ingest({
      source,
      retry_failed: retry,
      signal: controller.signal,
      onProgress(sofar) {
        if (performance.now() - sentAt < PROGRESS_EVERY_MS) return;
        sentAt = performance.now();
        send({ type: "progress", manifest: { ...sofar, errors: [], warnings: [] } });
      },
    });
    send({ type: "finished", source, manifest });
  } catch (error) {
    send({ type: "failed", source, error: packError(error) });
  } finally {
    runs.delete(source);
  }
}

process.on("message", (order: Order) => {
  if (order.type === "open") {
    opened = start(order.config);
    opened.then(
      () => send({ type: "opened" }),
      (error) => send({ type: "failed", error: packError(error) }),
    );
  } else if (order.type === "run" && opened) void run(order, opened);
  else if (order.type === "abort") runs.get(order.source)?.abort();
  else if (order.type === "close") {
    void Promise.allSettled([opened?.then((quadmill) => quadmill.close())]).then(() => process.exit(0));
  }
});

// The daemon was killed. The ledger is safe at any moment, and the next daemon needs this process's locks.
process.on("disconnect", () => process.exit(1));

// Ctrl-C and service managers signal every process of the group. It is the daemon that ends this one.
for (const name of ["SIGINT", "SIGTERM"])
  process.on(name, () => runs.forEach((controller) => controller.abort()));
process.on("SIGHUP", () => undefined);
