import { once } from "node:events";
import http, { type IncomingHttpHeaders, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";

export interface Seen {
  method: string;
  /** Path and query, as sent. */
  url: string;
  headers: IncomingHttpHeaders;
}

export interface Answer {
  status: number;
  headers?: IncomingHttpHeaders;
  body?: string | Buffer;
}

export interface Intercepted extends Seen {
  body: Buffer;
  /** Sends the request on, and gives the server's answer without passing it back. */
  forward(): Promise<Required<Answer> & { body: Buffer }>;
  /** For answers that are not well-formed: write to it, and return "stall". */
  response: ServerResponse;
}

/** Nothing: pass it on. "reset": cut the connection. "stall": say no more. Or an answer of your own. */
export type Verdict = void | undefined | "reset" | "stall" | Answer;

export interface FaultProxy {
  url: string;
  requests: Seen[];
  /** Replaces the interceptor; with none, every request is passed on. */
  intercept(interceptor?: (request: Intercepted) => Verdict | Promise<Verdict>): void;
  close(): Promise<void>;
}

/** A proxy on loopback for any HTTP server. It keeps the Host header, so S3 signatures hold, and buffers bodies. */
export async function startProxy(targetUrl: string): Promise<FaultProxy> {
  const { hostname, port } = new URL(targetUrl);
  const agent = new http.Agent({ keepAlive: true });
  const requests: Seen[] = [];
  let interceptor: Parameters<FaultProxy["intercept"]>[0];

  async function handle(request: http.IncomingMessage, response: ServerResponse) {
    const { method = "GET", url = "/", headers } = request;
    requests.push({ method, url, headers });
    const body = await buffer(request);
    const forward = async () => {
      const sent = http.request({ hostname, port, method, path: url, headers, agent }).end(body);
      sent.on("error", () => {});
      const [answer] = (await once(sent, "response")) as [http.IncomingMessage];
      return { status: answer.statusCode!, headers: answer.headers, body: await buffer(answer) };
    };
    const verdict =
      (await interceptor?.({ method, url, headers, body, forward, response })) ?? (await forward());
    if (verdict === "reset") request.socket.resetAndDestroy();
    else if (verdict !== "stall") response.writeHead(verdict.status, verdict.headers).end(verdict.body);
  }

  const server = http.createServer((request, response) => {
    handle(request, response).catch(() => response.destroy());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests,
    intercept: (next) => void (interceptor = next),
    async close() {
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      agent.destroy();
      await closed;
    },
  };
}
