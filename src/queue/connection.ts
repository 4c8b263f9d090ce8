import { Redis } from "ioredis";
import { messageOf, Refusal } from "../errors.js";
import { PREFIX } from "./protocol.js";

const CONNECT_MS = 10_000;
const RECONNECT_MS = 500;

/**
 * Each side has two connections: one for commands, and one that subscribes. Once made, they reconnect for
 * ever, and commands wait meanwhile.
 */
export class Connection {
  /** The server, without its password. */
  readonly where: string;
  readonly client: Redis;
  readonly #listener: Redis;
  readonly #channels: string;

  private constructor(url: string) {
    const { host, pathname } = new URL(url);
    this.where = host;
    // Channels, unlike keys, are shared by a server's databases.
    this.#channels = `${PREFIX}:${Number(pathname.slice(1))}:`;
    this.client = new Redis(url, {
      maxRetriesPerRequest: null,
      retryStrategy: () => RECONNECT_MS,
      keepAlive: 10_000,
      // This timer would delay the exit of a process whose server is down.
      disconnectTimeout: 0,
    });
    this.#listener = this.client.duplicate();
  }

  /** Calls `hear` with each message on the channels. Throws a Refusal if the server cannot be used. */
  static async open<Message>(url: string, channels: string[], hear: (message: Message) => void) {
    const connection = new Connection(url);
    const { client, where } = connection;
    const listener = connection.#listener;
    listener.on("message", (_, text: string) => hear(JSON.parse(text) as Message));
    const names = channels.map((channel) => connection.#channels + channel);
    let timer: NodeJS.Timeout | undefined;
    try {
      await new Promise((resolve, reject) => {
        // These listeners are never removed, because ioredis prints an error that has no listener.
        for (const each of [client, listener]) each.on("error", reject);
        timer = setTimeout(() => reject(new Error("it does not answer")), CONNECT_MS);
        Promise.all([client.ping(), listener.subscribe(...names)]).then(resolve, reject);
      });
      return connection;
    } catch (error) {
      connection.close();
      // No cause: ioredis puts the command that failed, and so the password, in its errors.
      const why = error instanceof AggregateError ? (error.errors[0] as unknown) : error;
      const message = `Cannot use the queue at ${where}: ${messageOf(why).replace(/\.$/, "")}. Check queue.redis_url.`;
      throw new Refusal("queue_unavailable", message);
    } finally {
      clearTimeout(timer);
    }
  }

  get up(): boolean {
    return this.client.status === "ready" && this.#listener.status === "ready";
  }

  /** Resolves to whether anyone was listening. Never rejects. */
  async publish<Message>(channel: string, message: Message): Promise<boolean> {
    return (await this.client.publish(this.#channels + channel, JSON.stringify(message)).catch(() => 0)) > 0;
  }

  close(): void {
    this.client.disconnect();
    this.#listener.disconnect();
  }
}
