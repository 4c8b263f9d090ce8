// Runs the `oxigraph` program.
import { type ChildProcess, execFile, spawn } from "node:child_process";
import type { Socket } from "node:net";
import type { Writable } from "node:stream";
import { promisify } from "node:util";
import { codeOf, Refusal } from "../../errors.js";

const INSTALL =
  "Install it with `pip install oxigraph` or `cargo install oxigraph-cli`, or give its path in store.command.";

/**
 * Kills the program once descriptor 3 is closed, which the system does when this process ends, even by SIGKILL.
 * The program and its arguments are the script's own arguments, so the shell never parses them.
 */
const WATCHDOG = `
  exec 4<&0
  "$@" <&4 3<&- 4<&- & program=$!
  (read _ <&3; kill -KILL $program) >&- 2>&- 4<&- & watcher=$!
  exec 2>&-
  wait $program; status=$?
  kill $watcher; wait $watcher
  exit $status`;

/** A query that overflows a thread's stack ends the whole program. Only the part of a stack in use takes memory. */
const STACK_BYTES = 256 * 2 ** 20;

export interface Program {
  stdin: Writable;
  /** Resolves, never rejects, with the end of what it printed. */
  ended: Promise<{ ok: boolean; output: string }>;
  /** Resolves once it has printed this. */
  prints(text: string): Promise<void>;
  /** Whether it keeps this process alive. */
  hold(held: boolean): void;
  kill(): void;
}

export async function checkProgram(command: string): Promise<void> {
  const refusal = (why: string) =>
    new Refusal(
      "store_program",
      `store.on_disk needs the program Oxigraph, 0.5 or later, but "${command}" ${why}. ${INSTALL}`,
    );
  const { stdout } = await promisify(execFile)(command, ["--version"], { timeout: 20_000 }).catch(
    (error: unknown) => {
      throw refusal(
        codeOf(error) === "ENOENT" ? "was not found" : `could not be run (${codeOf(error) ?? "it failed"})`,
      );
    },
  );
  const [, major, minor] = /^oxigraph\S* (\d+)\.(\d+)/.exec(stdout) ?? [];
  if (major === undefined) throw refusal("is another program");
  if (Number(major) === 0 && Number(minor) < 5) throw refusal(`is version ${major}.${minor}`);
}

export function startProgram(command: string, args: string[]): Program {
  // With NOTIFY_SOCKET it would speak to systemd in our name.
  const env = { ...process.env, NOTIFY_SOCKET: undefined, RUST_MIN_STACK: String(STACK_BYTES) };
  // Windows itself ends a process with its parent. Elsewhere it is detached, so that Ctrl-C lets a run finish with it.
  const child: ChildProcess =
    process.platform === "win32"
      ? spawn(command, args, { env, stdio: ["pipe", "ignore", "pipe"] })
      : spawn("/bin/sh", ["-c", WATCHDOG, "quadmill-store", command, ...args], {
          env,
          stdio: ["pipe", "ignore", "pipe", "pipe"],
          detached: true,
        });
  const pipes = child.stdio.filter(Boolean) as Socket[];
  for (const pipe of pipes) pipe.on("error", () => undefined);
  const kill = () => void (child.stdio[3] ? child.stdio[3].destroy() : child.kill("SIGKILL"));

  let output = "";
  child.stderr?.setEncoding("utf8").on("data", (text: string) => (output = (output + text).slice(-2000)));
  return {
    stdin: child.stdin!,
    ended: new Promise((resolve) => {
      child.once("error", ({ message }) => resolve({ ok: false, output: message }));
      child
        .once("exit", kill)
        .once("close", (code) => resolve({ ok: code === 0, output: output.replace(/\s+/g, " ").trim() }));
    }),
    prints: (text) =>
      new Promise((resolve) => child.stderr?.on("data", () => output.includes(text) && resolve())),
    hold(held) {
      for (const handle of [child, ...pipes]) handle[held ? "ref" : "unref"]();
    },
    kill,
  };
}
