// Runs the built command as a user would. `npm test` builds it first.
import { spawn } from "node:child_process";
import { createRequire } from "node:module";
import { onTestFinished } from "vitest";

export interface CommandOptions {
  cwd?: string;
  /** Added to the environment; `undefined` removes a variable. */
  env?: Record<string, string | undefined>;
  /** Standard input. */
  input?: string;
}

export interface Ended {
  code: number | null;
  signal: NodeJS.Signals | null;
  stdout: string;
  stderr: string;
}

export const entry = () => createRequire(import.meta.url).resolve("#dist/cli/main.js");

/** The developer's own AWS settings must not reach a test, nor a test a metadata address. */
function environment(extra: CommandOptions["env"]) {
  const own = Object.entries(process.env).filter(([name]) => !/^(AWS|QUADMILL)_/.test(name));
  return {
    ...Object.fromEntries(own),
    AWS_EC2_METADATA_DISABLED: "true",
    AWS_CONFIG_FILE: "/dev/null",
    AWS_SHARED_CREDENTIALS_FILE: "/dev/null",
    ...extra,
  };
}

function start(args: string[], { cwd, env, input }: CommandOptions) {
  const child = spawn(process.execPath, [entry(), ...args], { cwd, env: environment(env) });
  const output = { stdout: "", stderr: "" };
  child.stdout.setEncoding("utf8").on("data", (text) => (output.stdout += text));
  child.stderr.setEncoding("utf8").on("data", (text) => (output.stderr += text));
  child.stdin.on("error", () => {}).end(input);
  const ended = new Promise<Ended>((resolve, reject) => {
    child.on("error", reject).on("close", (code, signal) => resolve({ code, signal, ...output }));
  });
  return { child, output, ended };
}

/** Runs the command to its end. */
export const quadmill = (args: string[], options: CommandOptions = {}) => start(args, options).ended;

/** Starts the command. `output` grows as it writes. It is killed when the current test ends. */
export function spawnQuadmill(args: string[], options: CommandOptions = {}) {
  const running = start(args, options);
  onTestFinished(async () => {
    running.child.kill("SIGKILL");
    await running.ended;
  });
  return running;
}

/** Starts `quadmill daemon` on a free port, and waits until it listens. `logs()` gives its parsed log lines. */
export async function spawnDaemon(args: string[] = [], options: CommandOptions = {}) {
  const running = spawnQuadmill(["daemon", "--port", "0", ...args], options);
  await new Promise((resolve) => {
    running.child.stderr.on("data", () => running.output.stderr.includes("\n") && resolve(undefined));
    void running.ended.then(resolve);
  });
  if (!running.output.stderr.startsWith("{")) throw new Error(`no daemon started: ${running.output.stderr}`);
  const logs = () =>
    running.output.stderr
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  return { ...running, logs, url: logs()[0].url as string };
}
