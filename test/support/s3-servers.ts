// Real S3 servers on loopback, each with a folder of its own.
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { closeSync, mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer, type AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { Client } from "minio";
import type { S3Config } from "../../src/config/schema.js";

const ACCESS_KEY = "test-access-key";
const SECRET_KEY = "test-secret-key-0123456789";
const REGION = "us-east-1";
const SEAWEED_PARTS = ["s3", "master", "volume", "filer"];

export interface S3Server {
  endpoint: string;
  s3: S3Config;
  env: Record<string, string>;
  client: Client;
  makeBucket(options?: { versioned?: boolean }): Promise<string>;
}

export interface OwnS3Server extends S3Server {
  stop(): Promise<void>;
}

export async function freePorts(count: number): Promise<number[]> {
  const servers = Array.from({ length: count }, () => createServer().listen(0, "127.0.0.1"));
  await Promise.all(servers.map((server) => once(server, "listening")));
  const ports = servers.map((server) => (server.address() as AddressInfo).port);
  await Promise.all(servers.map((server) => once(server.close(), "close")));
  return ports;
}

export function s3ServerAt(port: number): S3Server {
  const endpoint = `http://127.0.0.1:${port}`;
  const client = new Client({
    endPoint: "127.0.0.1",
    port,
    useSSL: false,
    accessKey: ACCESS_KEY,
    secretKey: SECRET_KEY,
    region: REGION,
    retryOptions: { disableRetry: true },
  });
  return {
    endpoint,
    client,
    s3: { endpoint, region: REGION, access_key_id: ACCESS_KEY, secret_access_key: SECRET_KEY },
    env: {
      AWS_ENDPOINT_URL: endpoint,
      AWS_REGION: REGION,
      AWS_ACCESS_KEY_ID: ACCESS_KEY,
      AWS_SECRET_ACCESS_KEY: SECRET_KEY,
    },
    async makeBucket({ versioned = false } = {}) {
      const name = `b-${randomUUID().slice(0, 13)}`;
      await client.makeBucket(name);
      if (versioned) await client.setBucketVersioning(name, { Status: "Enabled" });
      return name;
    },
  };
}

type Launch = (folder: string, ports: number[]) => { args: string[]; env?: Record<string, string> };

async function start(program: string, launch: Launch, triesLeft = 2): Promise<OwnS3Server> {
  const folder = mkdtempSync(join(tmpdir(), `quadmill-${program}-`));
  const ports = await freePorts(8);
  const { args, env } = launch(folder, ports);
  const log = openSync(join(folder, "log"), "w");
  const child = spawn(program, args, {
    cwd: folder,
    env: { PATH: process.env.PATH, HOME: folder, ...env },
    stdio: ["ignore", log, log],
  });
  closeSync(log);
  await once(child, "spawn");
  const exited = once(child, "exit");
  const kill = () => child.kill("SIGKILL");
  process.once("exit", kill);

  const server: OwnS3Server = {
    ...s3ServerAt(ports[0]),
    async stop() {
      process.off("exit", kill);
      kill();
      await exited;
      rmSync(folder, { recursive: true, force: true });
      // SeaweedFS puts these in /tmp whatever it is told.
      for (const [index, part] of SEAWEED_PARTS.entries()) {
        rmSync(`/tmp/seaweedfs-${part}-grpc-${ports[2 * index + 1]}.sock`, { force: true });
      }
    },
  };

  const deadline = Date.now() + 50_000;
  while (child.exitCode === null && Date.now() < deadline) {
    try {
      // Twice: SeaweedFS serves one bucket at once, and may hold up the next for its first 15 s.
      for (let n = 0; n < 2; n++) await server.client.putObject(await server.makeBucket(), "ready", "ready");
      return server;
    } catch {
      await setTimeout(100);
    }
  }
  const said = readFileSync(join(folder, "log"), "utf8").slice(-2000);
  await server.stop();
  // Another process may have taken a port between our choosing it and the server's binding it.
  if (triesLeft > 0 && said.includes("already in use")) return start(program, launch, triesLeft - 1);
  throw new Error(`${program} did not start:\n${said}`);
}

export const startMinio = (env: Record<string, string> = {}) =>
  start("minio", (folder, [port]) => ({
    args: ["server", join(folder, "data"), "--quiet", "--address", `127.0.0.1:${port}`],
    env: {
      MINIO_ROOT_USER: ACCESS_KEY,
      MINIO_ROOT_PASSWORD: SECRET_KEY,
      MINIO_UPDATE: "off",
      MINIO_BROWSER: "off",
      MINIO_CALLHOME_ENABLE: "off",
      ...env,
    },
  }));

export const startSeaweed = () =>
  start("weed", (folder, ports) => {
    const identity = {
      name: "test",
      credentials: [{ accessKey: ACCESS_KEY, secretKey: SECRET_KEY }],
      actions: ["Admin", "Read", "Write", "List", "Tagging"],
    };
    writeFileSync(join(folder, "s3.json"), JSON.stringify({ identities: [identity] }));
    const listeners = SEAWEED_PARTS.flatMap((part, index) => [
      `-${part}.port=${ports[2 * index]}`,
      `-${part}.port.grpc=${ports[2 * index + 1]}`,
    ]);
    return {
      // One volume for each new bucket, not seven.
      env: { WEED_MASTER_VOLUME_GROWTH_COPY_1: "1" },
      args: [
        "server",
        `-dir=${folder}`,
        "-ip=127.0.0.1",
        "-ip.bind=127.0.0.1",
        "-master.telemetry=false",
        "-master.volumeSizeLimitMB=256",
        // Each bucket takes volumes of its own.
        "-volume.max=2000",
        "-volume.minFreeSpace=0",
        "-s3",
        "-s3.ip.bind=127.0.0.1",
        "-s3.port.iceberg=0",
        `-s3.config=${join(folder, "s3.json")}`,
        `-s3.localSocket=${join(folder, "s3.sock")}`,
        `-filer.localSocket=${join(folder, "filer.sock")}`,
        ...listeners,
      ],
    };
  });
