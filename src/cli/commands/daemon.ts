import { once } from "node:events";
import { startDaemon } from "../../daemon/daemon.js";
import { Refusal } from "../../errors.js";
import { configOf, type GlobalFlags } from "../context.js";
import { stopSignal } from "../signals.js";

export async function run(flags: GlobalFlags & { host?: string; port?: number }): Promise<number> {
  // Node would take "" for every address.
  if (flags.host === "") throw new Refusal("usage", "--host must not be empty");
  const load = () => {
    const config = configOf(flags);
    const { host = config.server.host, port = config.server.port } = flags;
    return { ...config, server: { ...config.server, host, port } };
  };

  // Listen for signals from the start, but act on them only once the daemon is up.
  const stopped = once(stopSignal(), "abort");
  const starting = startDaemon(load, { debug: flags.debug });
  process.on(
    "SIGHUP",
    () =>
      void starting.then(
        (daemon) => daemon.reload(),
        () => undefined,
      ),
  );
  const daemon = await starting;
  await stopped;
  await daemon.stop();
  return 0;
}
