// Debian's Firefox, over WebDriver BiDi. Playwright cannot drive it: it sends a command that this version lacks.
import { spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { createInterface } from "node:readline";
import { WebSocket } from "undici";
import { onTestFinished } from "vitest";
import { scratch } from "../support/scratch.js";

/** Firefox itself would call home. The daemon's address needs no name. */
const QUIET = `user_pref("network.dns.disabled", true);
user_pref("network.proxy.type", 0);
user_pref("network.captive-portal-service.enabled", false);
user_pref("network.connectivity-service.enabled", false);`;

/** As WebDriver numbers them. */
export const KEYS = { enter: "\ue007", control: "\ue009", delete: "\ue017" };

/** One tab, until the test ends. `faults` collects what its pages throw. */
export async function openFirefox() {
  const profile = scratch({ "user.js": QUIET });
  const flags = ["--headless", "--no-remote", "--remote-debugging-port=0", "--profile", profile];
  const child = spawn("firefox-esr", flags, {
    env: { ...process.env, HOME: profile },
    stdio: ["ignore", "ignore", "pipe"],
    detached: true,
  });
  const closed = once(child, "close");
  onTestFinished(async () => {
    process.kill(-child.pid, "SIGKILL");
    await closed;
  });
  const address = await new Promise((resolve, reject) => {
    createInterface(child.stderr).on(
      "line",
      (line) => line.includes("ws://") && resolve(/ws:\S+/.exec(line)[0]),
    );
    void closed.then(() => reject(new Error("Firefox ended before it listened")));
  });

  const socket = new WebSocket(`${address}/session`);
  const [replies, faults] = [new EventEmitter(), []];
  socket.addEventListener("message", ({ data }) => {
    const message = JSON.parse(data);
    if (message.id) replies.emit(String(message.id), message);
    else if (message.params.type === "javascript") faults.push(message.params.text);
  });
  await once(socket, "open");
  let id = 0;
  async function send(method: string, params: object) {
    socket.send(JSON.stringify({ id: ++id, method, params }));
    const [{ result, error, message }] = await once(replies, String(id));
    if (error) throw new Error(`${method}: ${message}`);
    return result;
  }
  await send("session.new", { capabilities: {} });
  const { context } = await send("browsingContext.create", { type: "tab" });
  await send("session.subscribe", { events: ["log.entryAdded"], contexts: [context] });

  const evaluate = async (expression: string) =>
    (await send("script.evaluate", { expression, target: { context }, awaitPromise: false })).result?.value;
  const keys = (...strokes: [type: string, value: string][]) =>
    send("input.performActions", {
      context,
      actions: [{ type: "key", id: "keys", actions: strokes.map(([type, value]) => ({ type, value })) }],
    });
  return {
    faults,
    evaluate,
    goto: (url: string) => send("browsingContext.navigate", { context, url, wait: "complete" }),
    textOf: (selector: string) =>
      evaluate(`document.querySelector(${JSON.stringify(selector)})?.innerText ?? ""`),
    type: (text: string) =>
      keys(
        ...[...text].flatMap((key) => [
          ["keyDown", key],
          ["keyUp", key],
        ]),
      ),
    withControl: (key: string) =>
      keys(["keyDown", KEYS.control], ["keyDown", key], ["keyUp", key], ["keyUp", KEYS.control]),
  };
}
