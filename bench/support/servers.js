import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { Client } from "minio";
import { fresh, fromConda, fromPypi, SCRATCH } from "./tools.js";

const [ACCESS_KEY, SECRET_KEY] = ["bench-access-key", "bench-secret-key"];

export async function freePort() {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  return port;
}

/** Starts a server on a free loopback port, and waits until `readyPath` answers. */
async function serve(program, args, readyPath, env) {
  const port = await freePort();
  const child = spawn(program, [...args, `127.0.0.1:${port}`], {
    env: { ...process.env, ...env },
    stdio: "ignore",
  });
  const stop = () => child.kill("SIGKILL");
  process.once("exit", stop);
  const url = `http://127.0.0.1:${port}`;
  for (let tries = 0; !(await fetch(url + readyPath).catch(() => undefined))?.ok; tries++) {
    if (child.exitCode !== null || tries > 600) throw new Error(`${program} did not start`);
    await setTimeout(100);
  }
  return { port, url, stop };
}

export async function startMinio() {
  const program = await fromConda("minio", "minio-server=2025.01.20.14.49.07");
  const server = await serve(
    program,
    ["server", join(SCRATCH, "buckets"), "--address"],
    "/minio/health/cluster",
    {
      MINIO_ROOT_USER: ACCESS_KEY,
      MINIO_ROOT_PASSWORD: SECRET_KEY,
      MINIO_UPDATE: "off",
      MINIO_BROWSER: "off",
      MINIO_PROMETHEUS_AUTH_TYPE: "public",
      // Its background scan of the disk would land on one side or the other by chance.
      MINIO_SCANNER_SPEED: "slowest",
    },
  );
  return {
    ...server,
    client: new Client({
      endPoint: "127.0.0.1",
      port: server.port,
      useSSL: false,
      region: "us-east-1",
      accessKey: ACCESS_KEY,
      secretKey: SECRET_KEY,
    }),
    /** For Quadmill, and for rclone's remote ":s3:". */
    env: {
      AWS_ENDPOINT_URL: server.url,
      AWS_REGION: "us-east-1",
      AWS_ACCESS_KEY_ID: ACCESS_KEY,
      AWS_SECRET_ACCESS_KEY: SECRET_KEY,
      AWS_SESSION_TOKEN: undefined,
      AWS_CA_BUNDLE: undefined,
      RCLONE_S3_PROVIDER: "Minio",
      RCLONE_S3_ENDPOINT: server.url,
      RCLONE_S3_ACCESS_KEY_ID: ACCESS_KEY,
      RCLONE_S3_SECRET_ACCESS_KEY: SECRET_KEY,
    },
    /** How many GetObject requests it has served, by its own count. */
    async downloads() {
      const metrics = await (await fetch(`${server.url}/minio/metrics/v3/api/requests`)).text();
      return Number(/^minio_api_requests_total\{name="GetObject".*\} (\S+)$/m.exec(metrics)?.[1] ?? 0);
    },
  };
}

export const oxigraphProgram = async () => join(await fromPypi("oxigraph", ["oxigraph==0.5.13"]), "oxigraph");

export async function startOxigraph() {
  return serve(
    await oxigraphProgram(),
    ["serve", "--location", fresh("oxigraph-data"), "--bind"],
    "/query?query=ASK%7B%7D",
  );
}
