import { spawn } from "node:child_process";
import { MessageChannel } from "node:worker_threads";
import { expect, onTestFinished, test } from "vitest";
import { PermanentError, QuadmillError, Refusal } from "../src/errors.js";
import { connect } from "../src/rpc.js";

function pair<Functions extends object>(functions: Functions, ended?: Promise<Error>) {
  const { port1, port2 } = new MessageChannel();
  onTestFinished(() => port1.close());
  connect(port2, functions);
  return { remote: connect<Functions>(port1, {}, ended), close: () => port2.close() };
}

test.each([
  new Refusal("refused", "no", { cause: "the store's words" }),
  new PermanentError("corrupt", "bad"),
  new QuadmillError("busy", "later"),
  new QuadmillError("gone", "never", { permanent: true }),
  Object.assign(new Error("missing"), { code: "ENOENT" }),
])("a thrown $name keeps its class, its code $code and its permanence", async (error) => {
  const { remote } = pair({ fail: () => Promise.reject(error) });
  const caught = await remote.fail().catch((caught) => caught);
  expect(caught.constructor).toBe(error.constructor);
  expect(caught).toMatchObject({ ...error, message: error.message, stack: error.stack });
  expect(caught.cause).toBe(error.cause);
});

test("a result that cannot be sent rejects the call", async () => {
  await expect(pair({ get: () => () => 1 }).remote.get()).rejects.toThrow("could not be cloned");
});

test("once the other side has ended, calls reject and events are dropped", async () => {
  const { remote, close } = pair({ hang: () => new Promise(() => {}) });
  const pending = remote.hang();
  close();
  await expect(pending).rejects.toMatchObject({ code: "disconnected" });
  await expect(remote.hang()).rejects.toMatchObject({ code: "disconnected" });
  await expect(remote.hang.asEvent()).resolves.toBeUndefined();
});

test("the caller can say why the other side ended", async () => {
  const error = new Error("out of memory");
  const { remote } = pair({ hang: () => new Promise(() => {}) }, Promise.resolve(error));
  await expect(remote.hang()).rejects.toBe(error);
});

test("a call to a child process that exits rejects", async () => {
  const child = spawn(process.execPath, ["-e", "process.on('message', () => process.exit())"], {
    stdio: ["ignore", "ignore", "ignore", "ipc"],
  });
  await expect(connect<{ ask(): void }>(child).ask()).rejects.toMatchObject({ code: "disconnected" });
});
