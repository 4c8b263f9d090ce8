import { pino, type Logger } from "pino";
import type { Manifest } from "../workspace/manifest.js";

const PROBLEMS_LOGGED = 20;

/**
 * JSON lines on standard error. Lines are buffered until `begin`, whose line goes first. So a program that starts
 * the daemon finds the URL in the first line, and a daemon that cannot start prints only the reason.
 */
export function daemonLog(debug: boolean): { log: Logger; begin: (fields: object, message: string) => void } {
  let buffered: string[] | undefined = [];
  const write = (line: string) => {
    // JSON does not escape these control characters, and a terminal would act on them.
    const safe = line.replace(/[\u007f-\u009f\p{Bidi_Control}]/gu, (char) => {
      return `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`;
    });
    if (buffered) buffered.push(safe);
    else process.stderr.write(safe);
  };
  const log = pino(
    {
      level: debug ? "debug" : "info",
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (level) => ({ level }) },
      // pino's serializer would copy every property of an error, such as a request with its headers.
      serializers: { err: (error: unknown) => (error instanceof Error ? error.stack : String(error)) },
    },
    { write },
  );
  return {
    log,
    begin(fields, message) {
      const early = buffered ?? [];
      buffered = undefined;
      log.info(fields, message);
      early.forEach(write);
    },
  };
}

/** Node prints its own warnings as plain text. They go to the log instead, until the returned function is called. */
export function logWarnings(log: Logger): () => void {
  const printers = process.listeners("warning");
  const toLog = ({ name, message }: Error) => log.warn({ warning: name }, message);
  process.removeAllListeners("warning").on("warning", toLog);
  return () => {
    process.off("warning", toLog);
    for (const printer of printers) process.on("warning", printer);
  };
}

export function logRun(
  log: Logger,
  { source, run_id, status, ms, hinted_keys, counts, errors, warnings }: Manifest,
): void {
  const fields = { source, run_id, status, ms, hinted_keys, counts };
  const problems = { errors: errors.slice(0, PROBLEMS_LOGGED), warnings: warnings.slice(0, PROBLEMS_LOGGED) };
  const level = status === "failed" ? "error" : status === "partial" || warnings.length > 0 ? "warn" : "info";
  log[level]({ ...fields, ...(level !== "info" && problems) }, "run finished");
}
