// One process may open a database, so all that use a data folder share one server. The first that needs it starts it and
// owns it. When the owner ends, so does the server, and the next that needs it starts another.
import { once } from "node:events";
import { appendFileSync, rmSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { setTimeout } from "node:timers/promises";
import { QuadmillError } from "../../errors.js";
import { readJson } from "../../json-file.js";
import { isLocked, tryLock, tryShareLock } from "../../ledger/lock.js";
import { ConnectionLost, Endpoint } from "../remote/endpoint.js";
import { abandonedIn, addressIn, databaseIn, hasDatabase } from "./folder.js";
import { Owned } from "./owned.js";
import { checkProgram, startProgram } from "./program.js";

const START_ATTEMPTS = 4;
/** What Oxigraph says of a database that it cannot read. */
export const DAMAGED = /corruption|no such file|encoding version/i;

export const serverLost = (): ConnectionLost =>
  new ConnectionLost(
    "The store on disk was stopped while it answered: the process that started it ended, or it was restarted to end runaway queries. Try again.",
  );

export interface Connection {
  endpoint: Endpoint;
  /** Only a restart stops a runaway. An `unread` answer was flowing, so its query most likely ended with its connection. */
  release(left?: "runaway" | "unread"): void;
}

export class DiskServer {
  readonly #owned = new Map<string, Promise<Owned>>();

  constructor(
    private readonly command: string,
    private readonly warn?: (message: string) => void,
  ) {}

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
        endpoint: new Endpoint(
          {
            query_url: `${url}/query`,
            update_url: `${url}/update`,
            timeout: "1h",
            max_retries: 0,
          },
          serverLost,
        ),
        release(left) {
          unlock();
          try {
            if (left) appendFileSync(abandonedIn(folder), left === "runaway" ? "." : "");
          } catch {
            // The folder was removed, which stops its server too, or the disk is full.
          }
        },
      };
    }
  }

  async close(): Promise<void> {
    for (const starting of this.#owned.values()) {
      await (await starting.catch(() => undefined))?.close(this.warn);
    }
  }

  async #startIfNone(folder: string): Promise<void> {
    if (!this.#owned.has(folder)) {
      const unlock = !isLocked(folder, "server") && tryLock(folder, "server");
      if (!unlock) return;
      const starting = this.#start(folder);
      this.#owned.set(folder, starting);
      void starting
        .then(({ ended }) => ended)
        .catch(() => undefined)
        .finally(() => (this.#owned.delete(folder), unlock()));
    }
    await this.#owned.get(folder);
  }

  async #start(folder: string): Promise<Owned> {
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
          return new Owned(folder, program, port);
        } catch (error) {
          program.kill();
          throw hasDatabase(folder) ? error : serverLost();
        }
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

/** Oxigraph can be given port 0, but does not say which port it got. */
async function freePort(): Promise<number> {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address() as AddressInfo;
  await new Promise((resolve) => probe.close(resolve));
  return port;
}
