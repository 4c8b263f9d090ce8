import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, rmSync } from "node:fs";
import { Agent, request } from "node:http";
import { join } from "node:path";
import { expect, test } from "vitest";
import { configuration, project, until } from "../cli/project.js";
import { spawnDaemon } from "../support/cli.js";
import { describeWith } from "../support/needs.js";
import { writeFiles } from "../support/scratch.js";

const EVERY_SECOND = "* * * * * *";
const NAMES = "SELECT ?name { ?file doc:name ?name } ORDER BY ?name";

async function names(url: string, headers = {}) {
  const response = await fetch(`${url}/sparql?${new URLSearchParams({ query: NAMES })}`, { headers });
  return response.ok
    ? (await response.json()).results.bindings.map(({ name }) => name.value)
    : response.status;
}

const shows = (url, name, headers = {}) =>
  until(async () => String(await names(url, headers)).includes(name));
const logged = (daemon, text) => until(() => daemon.logs().find(({ msg }) => msg.includes(text)));

test("a new file shows although another source fails, a folder has one daemon, and SIGTERM lets a request end", async () => {
  const sources = ["missing", "in"].map((name) => ({ name, schedule: EVERY_SECOND }));
  const { cwd, run } = project(sources, { "in/a.txt": "a" });
  const daemon = await spawnDaemon([], { cwd });
  expect(daemon.url).toMatch(/^http:\/\/127\.0\.0\.1:[1-9]\d+$/);
  await shows(daemon.url, "a.txt");
  writeFiles(cwd, { "in/b.txt": "b" });
  await shows(daemon.url, "b.txt");
  expect((await fetch(`${daemon.url}/readyz`)).status).toBe(200);
  expect(daemon.logs()).toContainEqual(expect.objectContaining({ level: "error", source: "missing" }));

  const [second, samePort] = await Promise.all([
    run("daemon", "--port", "0"),
    run("daemon", "--data-dir", "other", "--port", new URL(daemon.url).port),
  ]);
  expect(second).toMatchObject({ code: 2, stderr: expect.stringMatching(/^quadmill: another daemon .*\n$/) });
  expect(samePort).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/^quadmill: .*port is in use.*\n$/),
  });

  // A request under way at SIGTERM is answered, and its connection is not kept alive.
  const asking = request(`${daemon.url}/sparql`, {
    method: "POST",
    headers: { "content-type": "application/sparql-query", expect: "100-continue" },
    agent: new Agent({ keepAlive: true }),
  });
  await once(asking, "continue");
  daemon.child.kill("SIGTERM");
  await logged(daemon, "stopping");
  const [answer] = await once(asking.end("ASK {}"), "response");
  expect([answer.resume().statusCode, answer.headers.connection]).toEqual([200, "close"]);
  expect(await daemon.ended).toMatchObject({ code: 0, stdout: "" });
  expect(existsSync(join(cwd, ".quadmill/daemon.json"))).toBe(false);
});

test("`query` asks the daemon of its own data folder, and no other", async () => {
  const { cwd, run } = project([{ name: "in" }], { "in/a.txt": "a" }, { server: { token: "s3cret" } });
  const daemon = await spawnDaemon(["--debug"], { cwd });
  const headers = { authorization: "Bearer s3cret" };
  await fetch(`${daemon.url}/api/sources/in/runs`, { method: "POST", headers });
  await logged(daemon, "run finished");
  // As if the daemon of `other` had been killed, and ours had got its process id and its port.
  writeFiles(cwd, {
    "other/daemon.json": JSON.stringify({ pid: daemon.child.pid, url: daemon.url, instance: "old" }),
  });
  const [own, bad, other] = await Promise.all([
    run("query", NAMES, "--format", "csv"),
    run("query", "SELECT {"),
    run("query", NAMES, "--format", "csv", "--data-dir", "other"),
  ]);
  expect([own.stdout, other.stdout]).toEqual(["name\r\na.txt\r\n", "name\r\n"]);
  expect(bad).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/^quadmill: The query is not valid.*\n.*SELECT \{\n.*\^\n$/),
  });
  const asked = daemon.logs().filter(({ route }) => route === "/sparql");
  expect(asked.map(({ status }) => status).sort()).toEqual([200, 400]);
  expect(daemon.output.stderr).not.toContain("s3cret");
});

test("SIGHUP keeps the old configuration when the new is bad, and takes a good one while a run goes on", async () => {
  const slow = { name: "slow", pipeline: "checked", schedule: EVERY_SECOND };
  const { cwd, stepWaits } = project([slow], { "slow/slow.txt": "wait", "new/new.txt": "new" });
  const daemon = await spawnDaemon([], { cwd });
  await stepWaits();

  writeFiles(cwd, {
    "quadmill.yaml": configuration([{ ...slow, pipeline: "nonesuch" }], { server: { token: "t" } }),
  });
  daemon.child.kill("SIGHUP");
  expect((await logged(daemon, "the old one stays")).problems).toEqual([expect.stringContaining("nonesuch")]);
  expect(await names(daemon.url)).toEqual([]);

  writeFiles(cwd, { "quadmill.yaml": "" });
  daemon.child.kill("SIGHUP");
  await until(() => daemon.logs().some(({ problems }) => String(problems).includes("has no sources")));

  const sources = [slow, { name: "new", schedule: EVERY_SECOND }];
  writeFiles(cwd, { "quadmill.yaml": configuration(sources, { server: { token: "t" } }) });
  daemon.child.kill("SIGHUP");
  await shows(daemon.url, "new.txt", { authorization: "Bearer t" });
  expect(await names(daemon.url)).toBe(401);
  writeFiles(cwd, { go: "" });
  const finished = await until(() => daemon.logs().find(({ source, run_id }) => source === "slow" && run_id));
  expect(finished).toMatchObject({ status: "succeeded", counts: { ingested: 1 } });
});

test("a 1 s schedule and a manual ingest take turns, and SIGTERM ends a run with its manifest", async () => {
  const source = { name: "in", pipeline: "checked", schedule: EVERY_SECOND };
  const { cwd, run, stepWaits } = project([source], { "in/a.txt": "wait" });
  const manual = run("ingest");
  await stepWaits();
  const daemon = await spawnDaemon([], { cwd });
  await logged(daemon, "another process is running this source");
  writeFiles(cwd, { go: "" });
  expect((await manual).code).toBe(0);
  expect(await logged(daemon, "run finished")).toMatchObject({ counts: { unchanged: 1, ingested: 0 } });

  for (const name of ["go", "waiting"]) rmSync(join(cwd, name));
  writeFiles(cwd, { "in/b.txt": "wait some more" });
  await stepWaits();
  expect((await run("ingest")).code).toBe(2);
  daemon.child.kill("SIGTERM");
  expect((await daemon.ended).code).toBe(0);
  expect(daemon.logs().slice(-2)).toMatchObject([
    { msg: "run finished", status: "failed" },
    { msg: "stopped" },
  ]);
});

test("a run that is asked for shows its progress, and one that SIGTERM cut short is made at the next start", async () => {
  const { cwd, run, stepWaits } = project([{ name: "in", pipeline: "checked" }, { name: "missing" }], {
    "in/a.txt": "wait",
  });
  const daemon = await spawnDaemon([], { cwd });
  for (const name of ["in", "missing"])
    await fetch(`${daemon.url}/api/sources/${name}/runs`, { method: "POST" });
  await stepWaits();
  // Nothing is committed yet, so the ledger alone could not tell this.
  const source = async () => (await fetch(`${daemon.url}/api/sources/in`)).json();
  await expect
    .poll(source, { timeout: 60_000 })
    .toMatchObject({ running: true, last_run: { status: "running", counts: { listed: 1 } } });
  await logged(daemon, "no such folder");
  daemon.child.kill("SIGTERM");
  await daemon.ended;
  expect((await run("status")).stdout).toMatch(/last attempt .* failed: .*no such folder/);

  writeFiles(cwd, { go: "" });
  await shows((await spawnDaemon([], { cwd })).url, "a.txt");
});

describeWith(["ps"], "the daemon's processes", () => {
  const processes = () =>
    execFileSync("ps", ["-A", "-o", "pid=,ppid=,stat="], { encoding: "utf8" })
      .trim()
      .split("\n")
      .map((line) => line.trim().split(/\s+/))
      .filter(([, , state]) => !state.startsWith("Z"));
  const childrenOf = (parent) =>
    processes().flatMap(([pid, ppid]) => (Number(ppid) === parent ? [Number(pid)] : []));

  test("a reader can hang without delaying HTTP, is replaced when it dies, and ends with a reload", async () => {
    const daemon = await spawnDaemon([], { cwd: project([{ name: "in" }]).cwd });
    const status = async (path: string) => (await fetch(daemon.url + path)).status;
    const [ingester] = childrenOf(daemon.child.pid);
    await status("/api/sources");
    const reader = childrenOf(daemon.child.pid).find((pid) => pid !== ingester);
    process.kill(reader, "SIGSTOP");
    const waiting = status("/metrics");
    try {
      expect([await status("/healthz"), await status("/api/search?q=a")]).toEqual([200, 200]);
    } finally {
      process.kill(reader, "SIGKILL");
    }
    expect([await waiting, await status("/api/sources")]).toEqual([503, 200]);

    const old = childrenOf(daemon.child.pid);
    expect(old).toHaveLength(3);
    daemon.child.kill("SIGHUP");
    await until(() => childrenOf(daemon.child.pid).every((pid) => !old.includes(pid)));
    expect(await status("/api/sources")).toBe(200);
  });

  test("the ingester can hang without delaying HTTP, is replaced when it dies, and does not outlive a killed daemon", async () => {
    const source = { name: "in", pipeline: "checked", schedule: EVERY_SECOND };
    const { cwd, stepWaits } = project([source], { "in/a.txt": "wait" });
    const daemon = await spawnDaemon([], { cwd });
    await stepWaits();
    const [first] = childrenOf(daemon.child.pid);
    process.kill(first, "SIGSTOP");
    try {
      expect(await names(daemon.url)).toEqual([]);
    } finally {
      process.kill(first, "SIGKILL");
    }
    await logged(daemon, "the ingestion process ended (SIGKILL)");
    rmSync(join(cwd, "waiting"));
    await stepWaits();

    const [second] = childrenOf(daemon.child.pid);
    const family = [second, ...childrenOf(second)];
    expect(family.length).toBeGreaterThan(1);
    daemon.child.kill("SIGKILL");
    await until(() => processes().every(([pid]) => !family.includes(Number(pid))));

    writeFiles(cwd, { go: "" });
    await shows((await spawnDaemon([], { cwd })).url, "a.txt");
  });
});
