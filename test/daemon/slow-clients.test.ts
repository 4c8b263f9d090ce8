import { execFileSync } from "node:child_process";
import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { createServer, get, type IncomingMessage } from "node:http";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { expect, onTestFinished, test, vi } from "vitest";
import { loadConfig } from "../../src/config/load.js";
import { startDaemon } from "../../src/daemon/daemon.js";
import { open } from "../../src/library/open.js";
import { project, until } from "../cli/project.js";
import { spawnDaemon } from "../support/cli.js";
import { describeWith } from "../support/needs.js";

/** More than the sockets' buffers take. */
const LARGE = randomBytes(24_000_000);
const hash = (bytes: Buffer) => createHash("sha256").update(bytes).digest("hex");
const DOWNLOAD = `/api/files/${hash(LARGE)}/content`;
const sparql = (query: string) => `/sparql?${new URLSearchParams({ query })}`;
const rows = Array.from({ length: 50 }, (_, n) => n).join(" ");
const LARGE_ANSWER = sparql(
  `SELECT * { VALUES ?a { ${rows} } VALUES ?b { ${rows} } BIND ("${"x".repeat(10_000)}" AS ?c) }`,
);

/** An answer of which only the headers have been read. */
async function stalled(url: string): Promise<IncomingMessage> {
  const request = get(url, { agent: false });
  onTestFinished(() => void request.destroy());
  const [response] = await once(request, "response");
  expect(response.statusCode).toBe(200);
  return response.on("error", () => {});
}

/** A project with the large file. It is ingested in this process, which is quicker than starting a command. */
async function ingested(): Promise<string> {
  const { cwd } = project([{ name: "in" }], { "in/large.bin": LARGE });
  const quadmill = await open(join(cwd, "quadmill.yaml"), { dataDir: join(cwd, ".quadmill") });
  await quadmill.ingest().finally(() => quadmill.close());
  return cwd;
}

async function inProcess(cwd: string, options) {
  const config = loadConfig(join(cwd, "quadmill.yaml"));
  const load = () => ({ ...config, data_dir: join(cwd, ".quadmill"), server: { ...config.server, port: 0 } });
  const daemon = await startDaemon(load, options);
  onTestFinished(() => daemon.stop());
  return daemon;
}

describeWith(["ps"], "stalled clients", () => {
  test("keep no process of an old configuration alive, and still get their answers", async () => {
    const daemon = await spawnDaemon([], { cwd: await ingested() });
    const children = () =>
      execFileSync("ps", ["-A", "-o", "ppid="], { encoding: "utf8" })
        .split("\n")
        .filter((ppid) => Number(ppid) === daemon.child.pid).length;

    const answer = await stalled(daemon.url + LARGE_ANSWER);
    const downloads = [];
    for (const round of [1, 2]) {
      await fetch(`${daemon.url}/api/sources`);
      downloads.push(await stalled(daemon.url + DOWNLOAD));
      daemon.child.kill("SIGHUP");
      await until(() => daemon.logs().filter(({ msg }) => msg === "configuration reloaded").length === round);
      await until(() => children() === 1);
    }
    for (const download of downloads) expect(hash(await buffer(download))).toBe(hash(LARGE));
    expect(JSON.parse(String(await buffer(answer))).results.bindings).toHaveLength(2500);
  });
});

test("a client that stops reading is cut off, and its download leaves the spool", async () => {
  const cwd = await ingested();
  const daemon = await inProcess(cwd, { stallMs: 200 });
  const responses = [await stalled(daemon.url + LARGE_ANSWER), await stalled(daemon.url + DOWNLOAD)];
  const spooled = () =>
    readdirSync(join(cwd, ".quadmill/tmp"), { recursive: true }).filter((name) => /\/[\w-]{36}$/.test(name));
  await until(() => spooled().length === 0);
  for (const response of responses) await expect(buffer(response)).rejects.toThrow("aborted");
});

test("a request that outlasts the grace of a reload is told to try again", async () => {
  const silent = createServer().listen(0, "127.0.0.1");
  onTestFinished(() => silent.close().closeAllConnections());
  await once(silent, "listening");
  const url = `http://127.0.0.1:${silent.address().port}`;
  const urls = { query_url: `${url}/query`, update_url: `${url}/update` };
  const { cwd } = project([{ name: "in" }], { "in/a.txt": "a" }, { store: urls, query: { timeout: "1h" } });
  const daemon = await inProcess(cwd, { reloadGraceMs: 10 });
  const asking = fetch(daemon.url + sparql("ASK {}"));
  await once(silent, "request");
  await daemon.reload();
  const response = await asking;
  expect([response.status, (await response.json()).code]).toEqual([503, "busy"]);
});

test("Node's own warnings are logged as JSON", async () => {
  await inProcess(project([{ name: "in" }], { "in/a.txt": "a" }).cwd, {});
  const write = vi.spyOn(process.stderr, "write").mockReturnValue(true);
  onTestFinished(() => write.mockRestore());
  process.emitWarning("look out");
  await once(process, "warning");
  expect(write.mock.calls.map(([line]) => JSON.parse(line))).toMatchObject([
    { level: "warn", msg: "look out" },
  ]);
});
