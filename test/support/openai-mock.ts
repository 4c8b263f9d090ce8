// A stand-in for an OpenAI-compatible server, for counting requests and for faults. bench/llm holds Quadmill to a real one.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { onTestFinished } from "vitest";

export interface Reply {
  status?: number;
  headers?: Record<string, string>;
  body?: unknown;
}

export const completion = (content: unknown, finish_reason = "stop"): Reply => ({
  body: {
    choices: [
      {
        finish_reason,
        message: { content: typeof content === "string" ? content : JSON.stringify(content) },
      },
    ],
    usage: { prompt_tokens: 100, completion_tokens: 10 },
  },
});

/** `answer` gets each request's body, and how many came before it. */
export async function mockServer(answer: (body, index: number) => Reply | Promise<Reply>) {
  const requests = [];
  const load = { now: 0, most: 0 };
  const server = createServer(async (request, response) => {
    load.most = Math.max(load.most, ++load.now);
    const seen = {
      path: request.url,
      key: request.headers.authorization,
      atMs: Date.now(),
      body: await json(request),
    };
    const { status = 200, headers, body = {} } = await answer(seen.body, requests.push(seen) - 1);
    load.now--;
    response.writeHead(status, headers).end(JSON.stringify(body));
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const close = () => void server.close().closeAllConnections();
  onTestFinished(close);
  return { requests, load, close, base_url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1` };
}
