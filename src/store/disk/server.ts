// One process may open a database, so all that use a data folder share one server. The first that needs it starts it and
// owns it. When the owner ends, so does the server, and the next that needs it starts another.
import { once } from "node:events";
import { appendFileSync, rmSync, statSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { QuadmillError } from "../../errors.js";
import { readJson, writeJson } from "../../json-file.js";
import { isLocked, tryLock, tryShareLock } from "../../ledger/lock.js";
import { ConnectionLost, Endpoint } from "../remote/endpoint.js";
import { databaseIn, hasDatabase } from "./folder.js";
import { checkProgram, type Program, startProgram } from "./program.js";

const START_ATTEMPTS = 4;
const CHECK_EVERY_MS = 200;
/** How long an owner that is closing waits for the requests of other processes. */
const LINGER_MS = 5000;
/** With this many abandoned queries, the server is restarted even though it is in use. */
const MAX_ABANDONED = 16;
/** What Oxigraph says of a database that it cannot read. */
export const DAMAGED = /corruption|no such file|encoding version/i;

const addressIn = (folder: string) => join(folder, "address.json");
/** Has a byte for each abandoned query. */
const abandonedIn = (folder: string) => join(folder, "abandoned");

export const serverLost = (): ConnectionLost =>
  new ConnectionLost("The store on disk was stopped while it answered. Try again.");

export interface Connection {
  endpoint: Endpoint;
  /** `abandoned`: a query may still be running. Only a restart stops it, which comes once nothing else is under way. */
  release(abandoned?: boolean): void;
}

export class DiskServer {
  readonly #owned = new Map<string, Promise<Program>>();

  constructor(private readonly command: string) {}

  /** Throws ConnectionLost if the database is gone. */
  async connect(folder: string, signal: AbortSignal): Promise<Connection> {
    for (; ; await setTimeout(20)) {
      signal.throwIfAborted();
      if (!hasDatabase(folder)) throw serverLost();
      await this.#startIfNone(folder);
      const unlock = tryShareLock(folder, "requests");
      if (!unlock) continue;
      // A server that is starting, or being stopped, has no address.
      const port = readJson(addressIn(folder))?.port;
      if (typeof port !== "number") {
        unlock();
        continue;
      }
      const url = `http://127.0.0.1:${port}`;
      return {
        endpoint: new Endpoint({
          query_url: `${url}/query`,
          update_url: `${url}/update`,
          timeout: "1h",
          max_retries: 0,
        }),
        release(abandoned) {
          unlock();
          try {
            if (abandoned) appendFileSync(abandonedIn(folder), ".");
          } catch {
            // The folder was removed, which stops its server too, or the disk is full.
          }
        },
      };
    }
  }

  async close(): Promise<void> {
    for (const [folder, starting] of this.#owned) {
      const program = await starting.catch(() => undefined);
      if (!program) continue;
      const until = performance.now() + LINGER_MS;
      while (!stopIfIdle(folder, program) && performance.now() < until) await setTimeout(20);
      program.hold(true);
      program.kill();
      await program.ended;
    }
  }

  async #startIfNone(folder: string): Promise<void> {
    if (!this.#owned.has(folder)) {
      const unlock = !isLocked(folder, "server") && tryLock(folder, "server");
      if (!unlock) return;
      const starting = this.#start(folder);
      this.#owned.set(folder, starting);
      void starting
        .then((program) => watch(folder, program))
        .catch(() => undefined)
        .finally(() => (this.#owned.delete(folder), unlock()));
    }
    await this.#owned.get(folder);
  }

  async #start(folder: string): Promise<Program> {
    for (const file of [addressIn(folder), abandonedIn(folder)]) rmSync(file, { force: true });
    // It fails for a moment if the last server has yet to die, or another program took the port first.
    for (let attempt = 1; ; attempt++) {
      const port = await freePort();
      const program = startProgram(this.command, [
        "serve",
        "--location",
        databaseIn(folder),
        "--bind",
        `127.0.0.1:${port}`,
      ]);
      const failure = await Promise.race([program.prints("Listening for requests"), program.ended]);
      if (!failure) {
        program.hold(false);
        try {
          writeJson(addressIn(folder), { port });
        } catch (error) {
          program.kill();
          throw hasDatabase(folder) ? error : serverLost();
        }
        return program;
      }
      await checkProgram(this.command);
      if (DAMAGED.test(failure.output)) throw discard(folder);
      if (attempt === START_ATTEMPTS)
        throw new QuadmillError("store_failed", `The store on disk did not start: ${failure.output}`);
      await setTimeout(100 * 3 ** attempt);
    }
  }
}

/** Removes a damaged database, so that it is made again. */
export function discard(folder: string): ConnectionLost {
  rmSync(databaseIn(folder), { recursive: true, force: true, maxRetries: 5 });
  return serverLost();
}

/** Until the server ends: stops it once its database is gone, or to end abandoned queries. */
async function watch(folder: string, program: Program): Promise<void> {
  const timer = setInterval(() => {
    try {
      const abandoned = statSync(abandonedIn(folder), { throwIfNoEntry: false })?.size ?? 0;
      if (abandoned >= MAX_ABANDONED || !hasDatabase(folder)) stop(folder, program);
      else if (abandoned > 0) stopIfIdle(folder, program);
    } catch {
      // The folder cannot be used. The next request finds out why.
      program.kill();
    }
  }, CHECK_EVERY_MS).unref();
  await program.ended;
  clearInterval(timer);
  rmSync(addressIn(folder), { force: true });
}

function stop(folder: string, program: Program): void {
  program.kill();
  rmSync(addressIn(folder), { force: true });
}

function stopIfIdle(folder: string, program: Program): boolean {
  const unlock = hasDatabase(folder) ? tryLock(folder, "requests") : () => {};
  if (!unlock) return false;
  stop(folder, program);
  unlock();
  return true;
}

/** Oxigraph can be given port 0, but does not say which port it got. */
async function freePort(): Promise<number> {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address() as AddressInfo;
  await new Promise((resolve) => probe.close(resolve));
  return port;
}
