import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { storageAt } from "../../src/storage/open.js";
import { bucketUrl, settingsOf } from "../../src/storage/s3/settings.js";
import { digest } from "../../src/workspace/content.js";

const sha256 = (bytes: Buffer) => createHash("sha256").update(bytes).digest("hex");

test("large objects that share a read buffer and hashing threads each keep their own bytes, also after a break", async () => {
  const noise = randomBytes(18 << 20);
  const objects = [0, 1, 2, 3, 4].map((n) => noise.subarray(n * 1001));
  let breaks = 1;
  const server = createServer(({ url }, response) => {
    const bytes = objects[Number(url!.at(-1))]!;
    response.writeHead(200, { etag: '"x"', "content-length": bytes.length });
    if (breaks-- > 0) response.write(bytes.subarray(0, 3 << 20), () => response.destroy());
    else response.end(bytes);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const endpoint = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const storage = storageAt("s3://lake/", { endpoint, access_key_id: "a", secret_access_key: "b" });
  const { signal } = new AbortController();

  const [whole, ...digests] = await Promise.all([
    storage.read("0", ({ body }) => buffer(body), signal),
    ...objects.map((_, n) => storage.read(`${n}`, (reading) => digest(reading as never), signal)),
  ]);
  expect(sha256(whole!)).toBe(sha256(noise));
  for (const [n, { sha256: hash, head, tail }] of (
    digests as Awaited<ReturnType<typeof digest>>[]
  ).entries()) {
    expect(hash).toBe(sha256(objects[n]!));
    expect([head.length > 0, head.equals(objects[n]!.subarray(0, head.length))]).toEqual([true, true]);
    expect([tail.length > 0, tail.equals(noise.subarray(-tail.length))]).toEqual([true, true]);
  }
});

test.each([
  [{}, "lake", "https://lake.s3.eu-west-1.amazonaws.com/"],
  [{}, "my.lake", "https://s3.eu-west-1.amazonaws.com/my.lake"],
  [{}, "Old_Lake", "https://s3.eu-west-1.amazonaws.com/Old_Lake"],
  [{ endpoint: "https://s3.amazonaws.com" }, "lake", "https://lake.s3.eu-west-1.amazonaws.com/"],
  [{ endpoint: "http://store:9000" }, "lake", "http://store:9000/lake"],
  [{ endpoint: "http://store:9000", path_style: false }, "my.lake", "http://my.lake.store:9000/"],
  [{ endpoint: "http://[::1]:9000", path_style: false }, "lake", "http://[::1]:9000/lake"],
])("with %j, the bucket %s is at %s", (config: { endpoint?: string }, bucket, url) => {
  // Whatever endpoint the environment names.
  const settings = config.endpoint
    ? settingsOf(config)
    : { ...settingsOf({}), endpoint: undefined, pathStyle: false };
  expect(bucketUrl(settings, "eu-west-1", bucket).href).toBe(url);
});
