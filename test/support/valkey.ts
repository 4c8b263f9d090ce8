import { spawn } from "node:child_process";
import { once } from "node:events";
import { tmpdir } from "node:os";
import { Redis } from "ioredis";
import { onTestFinished } from "vitest";
import { freePorts } from "./s3-servers.js";

export const VALKEY_PASSWORD = "valkey-password";

/** A real Valkey on loopback that keeps nothing on disk, until the current test ends. */
export async function startValkey() {
  const [port] = await freePorts(1);
  const url = `redis://:${VALKEY_PASSWORD}@127.0.0.1:${port}/2`;
  const args = ["--bind", "127.0.0.1", "--port", `${port}`, "--save", "", "--requirepass", VALKEY_PASSWORD];
  let kill = async () => {};

  async function start() {
    const child = spawn("valkey-server", args, { cwd: tmpdir(), stdio: ["ignore", "pipe", "ignore"] });
    const exited = once(child, "exit");
    kill = async () => void (child.kill("SIGKILL"), await exited);
    let said = "";
    await new Promise((resolve, reject) => {
      child.stdout.on("data", (text) => (said += text).includes("Ready to accept") && resolve(undefined));
      exited.then(() => reject(new Error(`valkey-server did not start:\n${said}`)), reject);
    });
  }
  await start();
  onTestFinished(() => kill());

  function client() {
    const redis = new Redis(url).on("error", () => {});
    onTestFinished(() => redis.disconnect());
    return redis;
  }

  /** Gives all that the server has been told since. */
  async function record() {
    const monitor = await client().monitor();
    onTestFinished(() => monitor.disconnect());
    const commands: string[] = [];
    monitor.on("error", () => {}).on("monitor", (_, words: string[]) => commands.push(words.join(" ")));
    return () => commands.join("\n");
  }
  return { url, start, kill: () => kill(), client, record };
}
