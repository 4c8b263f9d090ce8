// Ingestion from MinIO, beside rclone.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { Readable } from "node:stream";
import { fileURLToPath } from "node:url";
import pMap from "p-map";
import { ingest, inTurn, measure, QUADMILL } from "./support/measure.js";
import { figure, row, shown } from "./support/rows.js";
import { startMinio } from "./support/servers.js";
import { fresh, fromConda, kept } from "./support/tools.js";

const BARE = fileURLToPath(new URL("peers/bare.js", import.meta.url));
const MB = 1e6;
const keyOf = (n) => `${String(Math.floor(n / 1000)).padStart(3, "0")}/object-${n}.bin`;

function* noise(size) {
  for (let left = size; left > 0; left -= MB) yield randomBytes(Math.min(MB, left));
}

/** Calls `work` with a bucket of `count` objects of random bytes. */
async function withBucket(bucket, count, size, work) {
  const rclone = await fromConda("rclone", "rclone");
  const minio = await startMinio();
  const { client, env } = minio;
  const put = (n) =>
    client.putObject(bucket, keyOf(n), size > MB ? Readable.from(noise(size)) : randomBytes(size), size);
  try {
    await kept(`bucket-${bucket}`, async () => {
      if (!(await client.bucketExists(bucket))) await client.makeBucket(bucket);
      await pMap(Array(count).keys(), put, { concurrency: size > MB ? 1 : 16 });
    });
    return await work({
      minio,
      put,
      async ours(dataDir, counts, ...flags) {
        const run = await ingest([`s3://${bucket}`, "--pipeline", "none", "--data-dir", dataDir, ...flags], {
          env,
        });
        assert.deepEqual(run.manifest.counts, { ...run.manifest.counts, ...counts });
        return run;
      },
      async theirs(...args) {
        const run = await measure([rclone, ...args, "--fast-list", `:s3:${bucket}`], { env });
        assert.equal(run.stdout.match(/\.bin$/gm).length, count);
        return run;
      },
    });
  } finally {
    minio.stop();
  }
}

const firstRun = (bucket, count, size, work, target) => (rounds) =>
  withBucket(bucket, count, size, async ({ ours, theirs, minio }) => {
    const [quadmill, rclone, bare] = await inTurn(rounds, [
      () => ours(fresh("data"), { ingested: count }),
      () => theirs("hashsum", "sha256", "--download", "--checkers", "32"),
      () => measure([process.execPath, BARE, bucket], { env: minio.env }),
    ]);
    return [
      row(work, quadmill, "rclone hashsum", rclone, target),
      [
        "the same",
        shown(quadmill),
        `Node and minio alone: ${shown(bare)}`,
        (quadmill.seconds / bare.seconds).toFixed(2),
        "",
      ],
    ];
  });

export const small = firstRun("small", 10_000, 4096, "first run, 10,000 objects of 4 KB", { atMost: 1 });

export const large = firstRun("large", 4, 500 * MB, "first run, 4 objects of 500 MB", {
  atMost: 1.8,
  underMegabytes: 300,
});

export const unchanged = (rounds) =>
  withBucket("many", 100_000, 100, async ({ ours, theirs, put, minio }) => {
    const dataDir = fresh("data");
    await ours(dataDir, { ingested: 100_000 });
    const expectDownloads = async (count, run) => {
      const before = await minio.downloads();
      const result = await run();
      assert.equal((await minio.downloads()) - before, count);
      return result;
    };
    const [same, rclone, changed] = await inTurn(rounds, [
      () => expectDownloads(0, () => ours(dataDir, { unchanged: 100_000 })),
      () => theirs("lsf", "-R"),
      async () => {
        await pMap(Array(100).keys(), (n) => put(n * 1000), { concurrency: 16 });
        return expectDownloads(100, () => ours(dataDir, { ingested: 100 }));
      },
    ]);
    return [
      row("nothing changed, 100,000 objects; no GET", same, "rclone lsf", rclone, { atMost: 2 }),
      row("100 changed among those", changed, "our unchanged run", same, { atMost: 1.3 }),
    ];
  });

/** Above the 5 GB that S3 takes in one request. Needs 25 GB of disk. */
export const huge = () =>
  withBucket("huge", 1, 5500 * MB, async ({ ours, minio }) => {
    const hashed = await ours(fresh("data"), { ingested: 1 });
    const archive = `archive-${Date.now()}`;
    await minio.client.makeBucket(archive);
    const dataDir = fresh("data");
    const archived = await ours(dataDir, { ingested: 1 }, "--output-path", `s3://${archive}`);
    const verified = await measure([...QUADMILL, "verify", "--data-dir", dataDir], { env: minio.env });
    for await (const { name } of minio.client.listObjectsV2(archive, "", true))
      await minio.client.removeObject(archive, name);
    return [
      figure("one object of 5.5 GB", shown(hashed)),
      figure("the same, archived to another bucket", shown(archived)),
      figure("`verify` of that copy", shown(verified)),
    ];
  });
