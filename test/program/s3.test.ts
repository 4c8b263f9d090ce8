import { randomBytes } from "node:crypto";
import { readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { AssumeRoleProvider } from "minio/dist/esm/AssumeRoleProvider.mjs";
import { Parser } from "n3";
import pMap from "p-map";
import { beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { quadmill, spawnDaemon } from "../support/cli.js";
import { startProxy } from "../support/fault-proxy.js";
import { sha256Of } from "../support/ledger.js";
import { describeWith } from "../support/needs.js";
import { collect, project, putAll, textsAt, textsIn } from "../support/project.js";
import { sharedMinio, sharedSeaweed } from "../support/shared-s3.js";
import { scratch } from "../support/scratch.js";

const digits = (content) => sha256Of(content).slice(0, 16);

/** A bucket whose prefix in/ is a source, reached through a proxy that can see and spoil requests. */
async function inBucket(server, files, { versioned = false, archive = false, ...source } = {}) {
  const bucket = await server.makeBucket({ versioned });
  const put = (more) => putAll(server, bucket, more);
  await put(files);
  const proxy = await startProxy(server.endpoint);
  onTestFinished(() => proxy.close());
  const sources = [
    { input_path: `s3://${bucket}/in`, ...(archive && { output_path: `s3://${bucket}/out` }), ...source },
  ];
  const opened = await project({}, { sources, s3: { ...server.s3, endpoint: proxy.url, max_retries: 1 } });
  const downloads = () =>
    proxy.requests.splice(0).filter(({ method, url }) => method === "GET" && !url.includes("?")).length;
  return { ...opened, bucket, put, proxy, downloads, at: (prefix) => textsAt(server, bucket, prefix) };
}

function guardedDeletion(server, versioned: boolean) {
  const consuming = (files) =>
    inBucket(server(), files, { versioned, archive: true, delete_from_input: true });

  test("objects and their duplicates are archived once, deleted, and stay in the graph", async () => {
    const { ingest, at, objects, verify } = await consuming({
      "in/a b.txt": "one",
      "in/sub/copy.txt": "one",
      "in2/c": "no",
    });
    expect((await ingest()).counts).toMatchObject({ ingested: 1, duplicates: 1, deleted: 2 });
    expect([await at("in/"), await at("out/"), await at("in2/")]).toEqual([
      {},
      { [`a b.${digits("one")}.txt`]: "one" },
      { c: "no" },
    ]);
    await ingest();
    expect([await objects(), await verify()]).toEqual([["a b.txt Consumed", "sub/copy.txt Consumed"], []]);
  });

  test("a key that is overwritten just before its delete arrives survives, and is ingested next", async () => {
    const { ingest, at, put, proxy, labels } = await consuming({ "in/a.txt": "old" });
    proxy.intercept(async ({ method, url }) => {
      if (method === "DELETE" && url.includes("/in/a.txt")) await put({ "in/a.txt": "new" });
    });
    await ingest();
    proxy.intercept();
    expect(await at("in/")).toEqual({ "a.txt": "new" });
    await ingest();
    expect([await at("in/"), Object.values(await at("out/")).sort(), await labels()]).toEqual([
      {},
      ["new", "old"],
      ["new", "old"],
    ]);
  });

  test("a delete whose answer is lost is settled as consumed, not as removed", async () => {
    const { ingest, at, proxy, objects } = await consuming({ "in/a.txt": "a" });
    let cut = false;
    proxy.intercept(async ({ method, url, forward }) => {
      if (!cut && method === "DELETE" && url.includes("/in/a.txt")) cut = Boolean(await forward());
      return cut ? "reset" : undefined;
    });
    expect((await ingest()).status).not.toBe("succeeded");
    proxy.intercept();
    await ingest({ on_removed: "retract" });
    expect([await at("in/"), await objects()]).toEqual([{}, ["a.txt Consumed"]]);
  });
}

describeWith(["minio"], "from MinIO", () => {
  let minio;
  beforeAll(async () => void (minio = await sharedMinio()));

  guardedDeletion(() => minio, true);

  test("awkward keys at a bucket's root are each read and archived under their own name", async () => {
    const keys = [
      "a b.txt",
      "a+b.txt",
      "100%.csv",
      "a%20b",
      "x#1?y",
      "a>b {c}.txt",
      "007",
      "7",
      "caf\u00e9.txt",
      "cafe\u0301.txt",
    ];
    const [from, to] = [await minio.makeBucket(), await minio.makeBucket()];
    await putAll(minio, from, Object.fromEntries(keys.map((key) => [key, key])));
    const { ingest, mill } = await project(
      {},
      { s3: minio.s3, sources: [{ input_path: `s3://${from}`, output_path: `s3://${to}/out` }] },
    );
    expect((await ingest()).counts).toMatchObject({ ingested: keys.length, failed: 0 });

    const quads = new Parser({ format: "application/n-quads" }).parse(
      (await collect(mill.export())).join("\n"),
    );
    const said = quads
      .filter(({ predicate }) => predicate.value.endsWith("#key"))
      .map(({ object }) => object.value);
    expect(said.sort()).toEqual(keys.toSorted());
    const copyOf = (key) => key.replace(/(\.[a-z]+)?$/, (extension) => `.${digits(key)}${extension}`);
    expect(await textsAt(minio, to, "out/")).toEqual(
      Object.fromEntries(keys.map((key) => [copyOf(key), key])),
    );
  });

  test("markers are not files, and an empty object is one", async () => {
    const { ingest, objects } = await inBucket(minio, {
      "in/": "",
      "in/.keep": "",
      "in/a.txt": "a",
      "in/empty.txt": "",
    });
    await ingest();
    expect(await objects()).toEqual(["a.txt Present", "empty.txt Present"]);
  });

  test("1,100 keys with spaces are 1,100 objects, and a failing page 2 retracts none", async () => {
    const { ingest, mill, bucket, proxy, downloads } = await inBucket(minio, {}, { pipeline: "none" });
    const keys = Array.from({ length: 1100 }, (_, n) => `in/key ${n}`);
    await pMap(keys, (key) => minio.client.putObject(bucket, key, "same"), { concurrency: 16 });
    expect((await ingest()).counts).toMatchObject({ listed: 1100, ingested: 1, duplicates: 1099 });
    expect(downloads()).toBe(1100);

    proxy.intercept(({ url }) => (url.includes("continuation-token") ? { status: 500 } : undefined));
    const run = await ingest();
    expect(run).toMatchObject({
      status: "failed",
      counts: { retracted: 0 },
      errors: [{ message: expect.stringContaining("500") }],
    });
    expect([mill.status().sources[0].objects.present, downloads()]).toEqual([1100, 0]);
  });

  test("the same bytes, whole and in parts, are one file, and the next run downloads nothing", async () => {
    const bytes = randomBytes(6 << 20);
    const { ingest, bucket, downloads } = await inBucket(minio, { "in/whole": bytes }, { pipeline: "none" });
    const { client } = minio;
    const uploadID = await client.initiateNewMultipartUpload(bucket, "in/parts", {});
    const upload = (partNumber, body) =>
      client.uploadPart(
        { bucketName: bucket, objectName: "in/parts", uploadID, partNumber, headers: {} },
        body,
      );
    await client.completeMultipartUpload(bucket, "in/parts", uploadID, [
      await upload(1, bytes.subarray(0, 5 << 20)),
      await upload(2, bytes.subarray(5 << 20)),
    ]);
    expect((await client.statObject(bucket, "in/parts")).etag).toMatch(/-2$/);

    expect([(await ingest()).counts, downloads()]).toMatchObject([{ ingested: 1, duplicates: 1 }, 2]);
    expect([(await ingest()).counts, downloads()]).toMatchObject([{ unchanged: 2, quads_added: 0 }, 0]);
  });

  test("an object that is refused fails alone, one that vanishes is skipped, and one that changes is read afresh", async () => {
    const files = {
      "in/denied": "denied",
      "in/vanishes": "vanishes",
      "in/changes": "before",
      "in/good": "good",
    };
    const { ingest, bucket, put, proxy, labels } = await inBucket(minio, files);
    proxy.intercept(async ({ url }) => {
      if (url.endsWith("/vanishes")) await minio.client.removeObject(bucket, "in/vanishes");
      if (url.endsWith("/changes")) await put({ "in/changes": "after" });
      if (url.endsWith("/denied")) return { status: 403, body: "<Error><Code>AccessDenied</Code></Error>" };
    });
    expect(await ingest()).toMatchObject({
      status: "partial",
      counts: { ingested: 2, skipped: 1, failed: 1 },
      errors: [{ key: "denied" }],
    });
    expect(await labels()).toEqual(["after", "good"]);
    proxy.intercept();
    expect([(await ingest()).status, await labels()]).toEqual(["succeeded", ["after", "denied", "good"]]);
  });

  test("an unversioned bucket is refused deletion before anything is read, until that is allowed", async () => {
    const { ingest, at, downloads } = await inBucket(
      minio,
      { "in/a": "a" },
      { archive: true, delete_from_input: true },
    );
    await expect(ingest()).rejects.toThrow(/versioning.*allow_unguarded_delete/s);
    expect([downloads(), await at("in/"), await at("out/")]).toEqual([0, { a: "a" }, {}]);
    expect([(await ingest({ allow_unguarded_delete: true })).counts.deleted, await at("in/")]).toEqual([
      1,
      {},
    ]);
  });

  test("a bucket is archived to a folder, a folder to a bucket, and both are rebuilt from there", async () => {
    const bucket = await minio.makeBucket({ versioned: true });
    await putAll(minio, bucket, { "in/a.txt": "a" });
    const sources = [
      { name: "down", input_path: `s3://${bucket}/in`, output_path: "out", delete_from_input: true },
      { name: "up", input_path: "in", output_path: `s3://${bucket}/out`, delete_from_input: true },
    ];
    const first = await project({ "in/b.txt": "b" }, { sources, s3: minio.s3 });
    const rebuilt = await first.reopen({ dataDir: "new" });
    for (const { name } of sources) {
      expect((await first.ingest({ source: name })).counts.deleted).toBe(1);
      await rebuilt.mill.rebuild({ source: name });
    }
    expect([textsIn(join(first.dir, "out")), await textsAt(minio, bucket, "out/")]).toEqual([
      { [`a.${digits("a")}.txt`]: "a" },
      { [`b.${digits("b")}.txt`]: "b" },
    ]);
    expect(await rebuilt.graph()).toEqual(await first.graph());
  });

  test("an archive whose bucket is gone holds up neither deletion into a new one, nor forgetting the source", async () => {
    const archives = [await minio.makeBucket(), await minio.makeBucket()];
    const destroy = async (bucket) => {
      for (const { name } of await collect(minio.client.listObjectsV2(bucket, "", true)))
        await minio.client.removeObject(bucket, name);
      await minio.client.removeBucket(bucket);
    };
    const into = (bucket) => ({ s3: minio.s3, sources: [{ output_path: `s3://${bucket}/` }] });
    const first = await project({ "in/a.txt": "a", "in/b.txt": "a" }, into(archives[0]));
    await first.ingest();
    await destroy(archives[0]);
    renameSync(join(first.dir, "in/b.txt"), join(first.dir, "in/c.txt"));
    const second = await first.reopen(into(archives[1]));
    expect(await second.ingest({ delete_from_input: true })).toMatchObject({
      errors: [],
      counts: { deleted: 2 },
    });
    await destroy(archives[1]);
    await second.mill.forget({ source: "in" });
    expect(await second.graph()).toEqual([]);
  });

  test("the policy in the manual is enough to empty an inbox, verify and rebuild", async () => {
    const bucket = await minio.makeBucket({ versioned: true });
    await putAll(minio, bucket, { "inbox/a.txt": "a", "inbox/large.txt": "b".padEnd(9 * 2 ** 20) });
    const manual = readFileSync(join(import.meta.dirname, "../../docs/operations.md"), "utf8");
    const policy = /```json\n(.*?)```/s.exec(manual)[1].replaceAll(":::lake", `:::${bucket}`);
    const { accessKey, secretKey, sessionToken } = await new AssumeRoleProvider({
      stsEndpoint: minio.endpoint,
      accessKey: minio.s3.access_key_id,
      secretKey: minio.s3.secret_access_key,
      region: minio.s3.region,
      policy,
    }).getCredentials();
    const s3 = {
      ...minio.s3,
      access_key_id: accessKey,
      secret_access_key: secretKey,
      session_token: sessionToken,
    };
    const source = { input_path: `s3://${bucket}/inbox`, output_path: `s3://${bucket}/archive` };
    const { ingest, verify, reopen } = await project({}, { s3, sources: [source] });
    expect(await ingest({ delete_from_input: true })).toMatchObject({ errors: [], counts: { deleted: 2 } });
    const left = await collect(minio.client.listObjects(bucket, "inbox/", true, { IncludeVersion: true }));
    expect([left, await verify()]).toEqual([[], []]);
    const rebuilt = await reopen({ dataDir: "new" });
    await rebuilt.mill.rebuild();
    expect(await rebuilt.labels()).toEqual(["a", "b"]);

    await putAll(minio, bucket, { "other/c.txt": "c" });
    const outside = await ingest({ input_path: `s3://${bucket}/other/`, pipeline: "none" });
    expect(outside.errors).toMatchObject([{ code: "access_denied" }]);
  });

  test("each mistake is one line, exit 2, and no data folder", async () => {
    const bucket = await minio.makeBucket();
    const closed = await startProxy(minio.endpoint);
    await closed.close();
    const mistakes = [
      ["s3://no-such-bucket/in", {}, /no-such-bucket/],
      [`s3://${bucket}/in`, { AWS_SECRET_ACCESS_KEY: "wrong-secret" }, /secret|credentials/i],
      [`s3://${bucket}/in`, { AWS_ENDPOINT_URL: closed.url }, /127\.0\.0\.1/],
    ] as const;
    for (const [location, env, cause] of mistakes) {
      const cwd = scratch();
      const { code, stderr } = await quadmill(["ingest", location], { cwd, env: { ...minio.env, ...env } });
      expect([code, stderr.trimEnd().split("\n"), textsIn(cwd)]).toEqual([
        2,
        [expect.stringMatching(cause)],
        {},
      ]);
      expect(stderr).not.toContain("wrong-secret");
    }
  });

  test("with the daemon running, a new object shows at /sparql, and is then in the archive and not in the inbox", async () => {
    const bucket = await minio.makeBucket({ versioned: true });
    const source = {
      name: "inbox",
      input_path: `s3://${bucket}/in/`,
      output_path: `s3://${bucket}/out/`,
      delete_from_input: true,
      schedule: "* * * * * *",
    };
    const { url } = await spawnDaemon([], {
      cwd: scratch({ "quadmill.yaml": JSON.stringify({ sources: [source] }) }),
      env: minio.env,
    });
    await putAll(minio, bucket, { "in/note.md": "Hello there." });
    const query = "SELECT ?text { [] qm:state qm:Consumed ; qm:content/^doc:isChunkOf/doc:content ?text }";
    const ask = async () =>
      (
        await fetch(`${url}/sparql?${new URLSearchParams({ query })}`, { headers: { accept: "text/csv" } })
      ).text();
    await vi.waitFor(async () => expect(await ask()).toBe("text\r\nHello there.\r\n"), {
      timeout: 90_000,
      interval: 200,
    });
    expect([
      await textsAt(minio, bucket, "in/"),
      Object.values(await textsAt(minio, bucket, "out/")),
    ]).toEqual([{}, ["Hello there."]]);
  });
});

describeWith(["weed"], "from SeaweedFS", () => {
  let seaweed;
  beforeAll(async () => void (seaweed = await sharedSeaweed()));

  guardedDeletion(() => seaweed, false);
});
