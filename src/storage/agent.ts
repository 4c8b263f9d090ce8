import http from "node:http";
import net from "node:net";
import { proxyAgent } from "../proxy.js";

// An agent's idle sockets do not keep the process alive. They are closed before most servers would close them.
const POOLING = { keepAlive: true, maxFreeSockets: 1024, timeout: 4000 };
const READ_BYTES = 512 * 1024;

/**
 * Node reads a socket 64 KB at a time, each into a new buffer, and its HTTP parser then copies the body out of that.
 * Since it does, all sockets can read into one larger buffer, which halves the cost of a download.
 */
class PlainAgent extends http.Agent {
  readonly #buffer = Buffer.allocUnsafeSlow(READ_BYTES);

  override createConnection(options: http.ClientRequestArgs): net.Socket {
    const callback = (size: number) => (socket.emit("data", this.#buffer.subarray(0, size)), true);
    const socket: net.Socket = net.connect({
      ...(options as net.NetConnectOpts),
      onread: { buffer: this.#buffer, callback },
    });
    return socket;
  }
}

let plain: http.Agent | undefined;
let secure: http.Agent | undefined;

/** Keeps connections to an object store open, through the proxy for its URL if there is one. */
export async function agentFor(url: URL): Promise<http.Agent> {
  const proxied = await proxyAgent(url, POOLING);
  if (proxied) return proxied;
  if (url.protocol !== "https:") return (plain ??= new PlainAgent(POOLING));
  const { Agent } = await import("node:https");
  return (secure ??= new Agent(POOLING));
}
