import { mkdtempSync, rmSync } from "node:fs";
import { request } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pino } from "pino";
import { resolveConfig } from "../../src/config/load.js";
import { open } from "../../src/library/open.js";
import { buildServer } from "../../src/server/server.js";
import { writeFiles } from "../support/scratch.js";

/** The HTTP server on loopback, over a real handle that has ingested the configured sources. */
export async function serve(input, files: Record<string, string> = {}) {
  const folder = mkdtempSync(join(tmpdir(), "quadmill-test-"));
  writeFiles(folder, files);
  const config = resolveConfig({ data_dir: "data", ...input }, folder);
  const quadmill = await open(config);
  for (const { name } of config.sources) await quadmill.ingest({ source: name });
  const service = {
    instance: "test",
    config: () => config,
    unready: () => undefined,
    onRunEnded: () => undefined,
    use: async (work) => work(quadmill),
  };
  const app = buildServer(service, pino({ enabled: false }));
  const url = await app.listen({ host: "127.0.0.1", port: 0 });

  /** Unlike fetch, this adds no header and lets Host be set. */
  const send = (path: string, { method = "GET", headers = {}, body = undefined } = {}) =>
    new Promise<{ status; headers; body: string }>((resolve, reject) => {
      request(url + path, { method, headers, agent: false }, async (response) => {
        const text = Buffer.concat(await response.toArray()).toString();
        resolve({ status: response.statusCode, headers: response.headers, body: text });
      })
        .on("error", reject)
        .end(body);
    });
  const ask = (query: string, headers = {}) => send(`/sparql?${new URLSearchParams({ query })}`, { headers });
  async function close() {
    await app.close();
    await quadmill.close();
    rmSync(folder, { recursive: true, force: true });
  }
  return { url, config, send, ask, close };
}
