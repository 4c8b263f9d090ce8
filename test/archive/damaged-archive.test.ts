import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { quadmill } from "../support/cli.js";
import { startProxy } from "../support/fault-proxy.js";
import { describeWith } from "../support/needs.js";
import { project, putAll, textsAt, textsIn } from "../support/project.js";
import { sharedMinio } from "../support/shared-s3.js";
import { scratch } from "../support/scratch.js";

test("a damaged record is named by verify, and stops a rebuild until it is restored", async () => {
  const sources = [{ output_path: "out", delete_from_input: true }];
  const first = await project({ "in/a.txt": "apple" }, { sources });
  await first.ingest();
  const folder = join(first.dir, "out/.quadmill/origins");
  const record = join(folder, readdirSync(folder).sort()[0]);
  const whole = readFileSync(record);
  writeFileSync(record, whole.subarray(0, 9));

  const message = expect.stringContaining(`Cannot read the record ${record}`);
  expect(await first.verify()).toContainEqual({ code: "origins_unreadable", message, repaired: false });
  const second = await first.reopen({ dataDir: "rebuilt" });
  expect(await second.mill.rebuild()).toMatchObject({
    status: "failed",
    errors: [{ code: "bad_record", message }],
  });

  writeFileSync(record, whole);
  expect(await first.verify()).toEqual([]);
  expect((await second.mill.rebuild()).status).toBe("succeeded");
  expect(await second.labels()).toEqual(["apple"]);
});

describeWith(["minio"], "storage that misbehaves", () => {
  let minio;
  beforeAll(async () => void (minio = await sharedMinio()));

  async function setUp(sourceIn: (bucket: string) => object, files = {}) {
    const bucket = await minio.makeBucket();
    const proxy = await startProxy(minio.endpoint);
    onTestFinished(() => proxy.close());
    const source = { name: "in", pipeline: "none", settle: 0, hold: 0, ...sourceIn(bucket) };
    const config = { s3: { endpoint: proxy.url, max_retries: 0 }, sources: [source] };
    const cwd = scratch({ ...files, "quadmill.yaml": JSON.stringify(config) });
    const ingest = async (...flags: string[]) => {
      const { stdout, stderr } = await quadmill(["ingest", "--json", ...flags], { cwd, env: minio.env });
      expect(stdout, stderr).not.toBe("");
      return JSON.parse(stdout);
    };
    return { bucket, proxy, cwd, ingest };
  }

  test("a copy that does not read back as it was written is archive_corrupt, and its object is not deleted", async () => {
    const { bucket, proxy, cwd, ingest } = await setUp(
      (bucket) => ({ input_path: "in", output_path: `s3://${bucket}/out`, delete_from_input: true }),
      { "in/a.txt": "apple" },
    );
    // The copy is lost once, so that it is written anew, and from then on it reads back wrong.
    let reads = 0;
    proxy.intercept(async ({ method, url, forward }) => {
      if (method !== "GET" || !/\/out\/a\.[^/]*txt/.test(url)) return;
      if (reads++ === 0) await minio.client.removeObject(bucket, url.slice(url.indexOf("out/")));
      const answer = await forward();
      return answer.status === 200 ? { ...answer, body: "APPLE" } : answer;
    });
    expect(await ingest()).toMatchObject({
      counts: { deleted: 0 },
      errors: [{ key: "a.txt", code: "archive_corrupt" }],
    });
    expect(textsIn(join(cwd, "in"))).toEqual({ "a.txt": "apple" });

    proxy.intercept();
    expect(await ingest()).toMatchObject({ status: "succeeded", counts: { deleted: 1 } });
    expect(Object.values(await textsAt(minio, bucket, "out/"))).toEqual(["apple"]);
  });

  test("a run stops once 64 objects in a row could not be reached, but not for 63", async () => {
    const { bucket, proxy, ingest } = await setUp((bucket) => ({
      input_path: `s3://${bucket}/in`,
      concurrency: 1,
    }));
    const keys = Array.from({ length: 140 }, (_, n) => `in/${String(n).padStart(3, "0")}.txt`);
    await putAll(minio, bucket, Object.fromEntries(keys.map((key) => [key, key])));
    const asked = new Set<number>();
    proxy.intercept(({ method, url }) => {
      const n = Number(/\/in\/(\d+)\.txt/.exec(url)?.[1]);
      if (method !== "GET" || Number.isNaN(n)) return;
      asked.add(n);
      return n === 63 ? undefined : { status: 503 };
    });
    const stopped = await ingest();
    expect(stopped).toMatchObject({ status: "failed", counts: { ingested: 1 } });
    expect(stopped.errors).toContainEqual(
      expect.objectContaining({ key: null, code: "storage_unavailable" }),
    );
    expect(asked.size).toBe(63 + 1 + 64);

    proxy.intercept();
    expect(await ingest("--retry-failed")).toMatchObject({ status: "succeeded", counts: { ingested: 139 } });
  });
});
