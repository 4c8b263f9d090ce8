// Vitest's global set-up. It starts an S3 server when a test first asks for it, and stops it when the run ends.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import type { TestProject } from "vitest/node";
import type { OwnS3Server } from "./s3-servers.js";

declare module "vitest" {
  interface ProvidedContext {
    /** `GET /minio` or `/seaweed` here answers with that server's port, once it is ready. */
    sharedServersUrl: string;
  }
}

async function start(path: string) {
  const { startMinio, startSeaweed } = await import("./s3-servers.js");
  return path === "/seaweed" ? startSeaweed() : startMinio();
}

export default async function setUp(project: TestProject) {
  const started = new Map<string, Promise<OwnS3Server>>();
  const listener = createServer(({ url = "" }, response) => {
    if (!started.has(url)) started.set(url, start(url));
    started.get(url)!.then(
      ({ endpoint }) => response.end(new URL(endpoint).port),
      (error) => response.writeHead(500).end(error.message),
    );
  });
  await once(listener.listen(0, "127.0.0.1"), "listening");
  project.provide("sharedServersUrl", `http://127.0.0.1:${(listener.address() as AddressInfo).port}`);

  return async () => {
    listener.close().closeAllConnections();
    await Promise.allSettled([...started.values()].map(async (server) => (await server).stop()));
  };
}
