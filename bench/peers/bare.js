// bare.js BUCKET: downloads and hashes with `minio` and nothing else. It shows what Node itself costs.
import { createHash } from "node:crypto";
import { Agent } from "node:http";
import { Client } from "minio";

const [bucket] = process.argv.slice(2);
const { hostname, port } = new URL(process.env.AWS_ENDPOINT_URL);
const client = new Client({
  endPoint: hostname,
  port: Number(port),
  useSSL: false,
  region: process.env.AWS_REGION,
  accessKey: process.env.AWS_ACCESS_KEY_ID,
  secretKey: process.env.AWS_SECRET_ACCESS_KEY,
  transportAgent: new Agent({ keepAlive: true }),
});
const objects = client.listObjectsV2(bucket, "", true)[Symbol.asyncIterator]();
async function download() {
  for await (const { name } of objects) {
    const hash = createHash("sha256");
    for await (const chunk of await client.getObject(bucket, name)) hash.update(chunk);
    hash.digest();
  }
}
await Promise.all(Array.from({ length: 32 }, download));
