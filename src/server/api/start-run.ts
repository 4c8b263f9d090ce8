// The route that a bucket's webhook calls.
import type { IncomingMessage } from "node:http";
import { keysInEvents } from "../../storage/s3/events.js";
import type { Service } from "../service.js";

/** Four times the largest message of SNS or EventBridge. A longer body starts a run that lists. */
const MAX_EVENT_BYTES = 1 << 20;

/** Empty if it is too long, or breaks off. The rest is then read and dropped, so that no sender is refused. */
function textOf(request: IncomingMessage): Promise<string> {
  return new Promise((resolve) => {
    const chunks: Buffer[] = [];
    let size = 0;
    request.on("data", (chunk: Buffer) => {
      if ((size += chunk.length) <= MAX_EVENT_BYTES) chunks.push(chunk);
      else resolve("");
    });
    request.on("end", () => resolve(Buffer.concat(chunks).toString()));
    request.on("error", () => resolve(""));
  });
}

export async function startRun(
  service: Service,
  name: string,
  request: IncomingMessage,
): Promise<"started" | "queued" | "ignored"> {
  const settings = () => service.config().sources.find((source) => source.name === name);
  const body = settings()?.event_hints ? await textOf(request) : "";
  // The configuration may have been reloaded while the body came.
  const source = settings();
  const keys = source?.event_hints ? keysInEvents(body, source) : undefined;
  return keys?.length === 0 ? "ignored" : service.runNow(name, "run", keys);
}
