// What every command starts from: the configuration, and the library's handle.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { loadConfig } from "../config/load.js";
import type { Config } from "../config/schema.js";
import { Refusal } from "../errors.js";
import type { Quadmill } from "../workspace/api.js";
import { warn } from "./output.js";

export interface GlobalFlags {
  config?: string;
  dataDir?: string;
  debug?: boolean;
}

export function configOf({ config: file, dataDir }: GlobalFlags): Config {
  // An unset shell variable gives "", which would mean the working folder.
  if (dataDir === "") throw new Refusal("usage", "--data-dir must not be empty");
  const config = loadConfig(file);
  return dataDir === undefined ? config : { ...config, data_dir: resolve(dataDir) };
}

export async function withQuadmill<T>(config: Config, work: (quadmill: Quadmill) => Promise<T>): Promise<T> {
  const { open } = await import("../library/open.js");
  const quadmill = await open(config, {
    warn,
    askFirst: async (request) => (await import("../daemon/client.js")).queryDaemon(config, request),
  });
  try {
    return await work(quadmill);
  } finally {
    await quadmill.close();
  }
}

const noData = ({ data_dir }: Config) =>
  `there is no data folder at ${data_dir}; run "quadmill ingest" first, or give --data-dir`;

/** For a command that would otherwise succeed on nothing, such as a backup made in the wrong folder. */
export function requireData(config: Config): Config {
  if (!existsSync(config.data_dir)) throw new Refusal("no_data", noData(config));
  return config;
}

/** For a command that rightly answers nothing when there is no data, but whose user may not expect that. */
export function expectData(config: Config): Config {
  if (!config.store?.query_url && !existsSync(config.data_dir)) warn(noData(config));
  return config;
}
