import { randomBytes } from "node:crypto";
import { Readable } from "node:stream";
import { buffer, text } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { openInput, openRemover, storageAt } from "../../src/storage/open.js";
import { partBytesFor } from "../../src/storage/s3/parts.js";
import type { S3Storage } from "../../src/storage/s3/s3-storage.js";
import { putInParts } from "../../src/storage/s3/upload.js";
import { startProxy, type Intercepted, type Verdict } from "../support/fault-proxy.js";
import { describeWith } from "../support/needs.js";
import type { S3Server } from "../support/s3-servers.js";
import { sharedMinio } from "../support/shared-s3.js";
import { bytesOf, expectedOf, keysOf, listAll, scopeOf, sha256, signal, textOf, write } from "./calls.js";
import { inChild } from "./child.js";
import { versionsIn } from "./race.js";

const MIB = 1024 * 1024;
const GUARDED = { allowUnguarded: false, settleMs: 0 };

const s3Error = (status: number, code: string, more = "") => ({
  status,
  body: `<Error><Code>${code}</Code>${more}</Error>`,
});

test("any size up to 5 TiB fits S3's 10,000 parts of at most 5 GiB", () => {
  for (const size of [9 * MIB, 5e9 + 1, 80_000 * MIB, 80_000 * MIB + 1, 5 * 1024 ** 4]) {
    expect(Math.ceil(size / partBytesFor(size))).toBeLessThanOrEqual(10_000);
    expect(partBytesFor(size)).toBeLessThan(5 * 1024 * MIB);
  }
});

describeWith(["minio"], "S3 behind a faulty network", () => {
  let server: S3Server;
  beforeAll(async () => void (server = await sharedMinio()));

  async function setUp(files: Record<string, string | Buffer> = {}, { versioned = false, ...settings } = {}) {
    const bucket = await server.makeBucket({ versioned });
    const put = (key: string, content: string | Buffer) => server.client.putObject(bucket, key, content);
    for (const [key, content] of Object.entries(files)) await put(key, content);
    const proxy = await startProxy(server.endpoint);
    onTestFinished(() => proxy.close());
    const s3 = { ...server.s3, endpoint: proxy.url, max_retries: 1, ...settings };
    /** Spoils the first request that matches. */
    const once = (
      matches: (request: Intercepted) => boolean,
      fault: (request: Intercepted) => Verdict | Promise<Verdict>,
    ) => proxy.intercept((request) => (matches(request) ? (proxy.intercept(), fault(request)) : undefined));
    const uploads = () => Readable.from(server.client.listIncompleteUploads(bucket, "a", true)).toArray();
    return { bucket, put, proxy, s3, once, uploads, storage: storageAt(`s3://${bucket}/`, s3) };
  }

  async function halfBody(
    { forward, response }: Intercepted,
    then: "reset" | "stall" | "end",
  ): Promise<Verdict> {
    const { status, headers, body } = await forward();
    if (then === "end") delete headers["content-length"];
    await new Promise((sent) =>
      response.writeHead(status, headers).write(body.subarray(0, body.length / 2), sent),
    );
    if (then === "end") response.end();
    return then === "reset" ? "reset" : "stall";
  }

  const faults: Record<string, (request: Intercepted) => Verdict | Promise<Verdict>> = {
    "a 500": () => s3Error(500, "InternalError"),
    "a 503 SlowDown": () => s3Error(503, "SlowDown"),
    "a bare 429": () => ({ status: 429 }),
    "a reset": () => "reset",
    "a stall": () => "stall",
    "a body that is cut": (request) => halfBody(request, "reset"),
    "a body that stalls": (request) => halfBody(request, "stall"),
    "a short body with no length": (request) => halfBody(request, "end"),
  };

  test.for(Object.keys(faults))("a read and a listing get over %s", async (name) => {
    const { storage, once, proxy } = await setUp({ a: "0123456789" }, { timeout: "300ms", max_retries: 5 });
    once(() => true, faults[name]);
    expect(await textOf(storage, "a")).toBe("0123456789");
    once(() => true, faults[name]);
    expect(await keysOf(storage)).toEqual(["a"]);
    expect(proxy.requests.filter(({ method }) => method === "GET").length).toBeGreaterThanOrEqual(4);
  });

  test("a short body is an error, even to a consumer that ignores it", async () => {
    const { storage, proxy } = await setUp({ a: "0123456789" });
    proxy.intercept((request) => (request.method === "GET" ? halfBody(request, "end") : undefined));
    const careless = storage.read("a", ({ body }) => text(body).catch(() => "half"), signal);
    await expect(careless).rejects.toMatchObject({ code: "short_body" });
  });

  test("a 403 is not retried, and a lasting 503 is given up on", async () => {
    const { storage, proxy } = await setUp({}, { max_retries: 2 });
    proxy.intercept(() =>
      s3Error(403, "AccessDenied", `<Message>no\n${server.s3.secret_access_key}</Message>`),
    );
    await expect(textOf(storage, "a")).rejects.toThrow("answered 403 AccessDenied (no …)");
    expect(proxy.requests).toHaveLength(1);
    proxy.intercept(() => s3Error(503, "SlowDown"));
    await expect(textOf(storage, "a")).rejects.toMatchObject({
      code: "storage_unavailable",
      permanent: false,
    });
    expect(proxy.requests).toHaveLength(4);
  });

  test("a slow consumer is not taken for a stalled server", async () => {
    const bytes = randomBytes(4 * MIB);
    const { storage } = await setUp({ a: bytes }, { timeout: "700ms", max_retries: 0 });
    const read = await storage.read("a", ({ body }) => setTimeout(1600).then(() => buffer(body)), signal);
    expect(sha256(read!)).toBe(sha256(bytes));
  });

  test("an object overwritten during a broken read is read afresh, as its new version", async () => {
    const { storage, once, put } = await setUp({ a: "old old" });
    once(
      () => true,
      async (request) => (await halfBody(request, "stall"), await put("a", "new"), "reset"),
    );
    const { version } = await expectedOf(storage, "a");
    expect(version).toBe((await storage.stat("a", signal))!.version);
    expect(version).toMatch(/:3$/);
  });

  test("a listing fetches page 2 ahead, and throws after page 1 if that answers 500", async () => {
    const { storage, proxy } = await setUp();
    const entry = "<Contents><Key>a%20b&amp;&#x41;</Key><Size>1</Size><ETag>&quot;e&quot;</ETag></Contents>";
    const more = "<IsTruncated>true</IsTruncated><NextContinuationToken>next</NextContinuationToken>";
    proxy.intercept(({ url }) =>
      url.includes("continuation-token=next")
        ? s3Error(500, "InternalError")
        : { status: 200, body: `<ListBucketResult>${more}${entry}</ListBucketResult>` },
    );
    const listing = storage.list(scopeOf(), signal)[Symbol.asyncIterator]();
    // The reply does not say that its keys are URL-encoded, so they are not.
    expect((await listing.next()).value).toMatchObject([{ key: "a%20b&A", version: "e:1" }]);
    await expect.poll(() => proxy.requests.length).toBeGreaterThan(1);
    await expect(listing.next()).rejects.toThrow("answered 500");
  });

  test("a web server's page is no empty listing, and its 404 no missing object", async () => {
    const { storage, proxy } = await setUp({ a: "a" }, { max_retries: 0 });
    proxy.intercept(() => ({ status: 200, body: "<html>Sign in</html>" }));
    await expect(listAll(storage)).rejects.toThrow("Is it the S3 endpoint?");
    proxy.intercept(() => ({ status: 404, body: "not found" }));
    await expect(textOf(storage, "a")).rejects.toThrow("answered 404");
    await expect(storage.stat("a", signal)).rejects.toThrow("answered 404");
  });

  test("an abort ends a stalled request and a stalled body", async () => {
    const { storage, proxy } = await setUp({ a: "0123456789" }, { timeout: "10m" });
    for (const inBody of [false, true]) {
      const [stop, reason] = [new AbortController(), new Error("stopped")];
      proxy.intercept((request) => (inBody ? halfBody(request, "stall") : (stop.abort(reason), "stall")));
      const consume = ({ body }) => Promise.all([text(body), setTimeout(20).then(() => stop.abort(reason))]);
      await expect(storage.read("a", consume, stop.signal)).rejects.toBe(reason);
    }
  });

  test("a silent or closed endpoint is refused, by name", async () => {
    const { bucket, s3, proxy } = await setUp({}, { timeout: "200ms" });
    const open = () => openInput(`s3://${bucket}`, { s3 }, signal);
    const refusal = (why: string) => ({
      name: "Refusal",
      message: expect.stringContaining(`${proxy.url} is unreachable: ${why}`),
    });
    proxy.intercept(() => "stall");
    await expect(open()).rejects.toMatchObject(refusal("no answer"));
    await proxy.close();
    await expect(open()).rejects.toMatchObject(refusal("the connection was refused"));
  });

  test("a read is one request, and a bucket's region is learnt from the first refusal", async () => {
    const { storage, proxy } = await setUp({ a: "a" }, { region: "eu-west-1" });
    proxy.intercept(({ headers }) =>
      headers.authorization!.includes("/us-east-1/")
        ? undefined
        : { status: 301, headers: { "x-amz-bucket-region": "us-east-1" } },
    );
    expect([await textOf(storage, "a"), await textOf(storage, "a")]).toEqual(["a", "a"]);
    expect(proxy.requests).toHaveLength(3);
  });

  test("connections are used again, and do not keep the process alive", async () => {
    const { storage, proxy, bucket } = await setUp({ a: "a" });
    const sockets = new Set();
    proxy.intercept(({ response }) => void sockets.add(response.socket));
    for (let n = 0; n < 5; n++) await textOf(storage, "a");
    expect(sockets.size).toBe(1);
    const alive = inChild(
      `await expectedOf(storageAt(given.root, given.s3), "a");
      await new Promise((resolve) => setImmediate(resolve));
      return process.getActiveResourcesInfo().filter((kind) => /TCP|Timeout/.test(kind));`,
      { root: `s3://${bucket}/`, s3: server.s3 },
    );
    expect(alive).toEqual([]);
  });

  describe("a write", () => {
    const large = randomBytes(17 * MIB);
    const isPart2 = ({ url }: Intercepted) => url.includes("partNumber=2");
    const isCompletion = ({ method, url }: Intercepted) => method === "POST" && url.includes("uploadId");
    const replyLost = async ({ forward }: Intercepted): Promise<Verdict> => (await forward(), "reset");
    const corrupted = ({ body }: Intercepted) => void (body[0] ^= 1);

    test.for([
      ["a part that is reset", isPart2, () => "reset" as const],
      ["a part that is corrupted on the way", isPart2, corrupted],
      ["a completion that answers 200 with an error", isCompletion, () => s3Error(200, "InternalError")],
      ["a completion whose reply is lost", isCompletion, replyLost],
    ] as const)("gets over %s", async ([, matches, fault]) => {
      const { storage, once, proxy } = await setUp();
      once(matches, fault);
      expect(await write(storage, "a", large)).toBe(true);
      expect(proxy.requests.filter(matches)).toHaveLength(2);
      expect(sha256((await bytesOf(storage, "a"))!)).toBe(sha256(large));
    });

    test.for([
      ["its reply is lost", replyLost],
      ["the server has no conditional writes", () => s3Error(501, "NotImplemented")],
    ] as const)("of a small object works although %s", async ([, fault]) => {
      const { storage, once } = await setUp();
      once(({ method }) => method === "PUT", fault);
      expect([await write(storage, "a", "a"), await textOf(storage, "a")]).toEqual([true, "a"]);
    });

    test.for(["fails", "is stopped"])("that %s leaves no parts behind", async (how) => {
      const { storage, proxy, uploads } = await setUp();
      const stop = new AbortController();
      let during: unknown[] = [];
      proxy.intercept(async (request) => {
        if (!isPart2(request)) return;
        during = await uploads();
        return how === "fails" ? s3Error(403, "AccessDenied") : (stop.abort(), "stall");
      });
      await expect(
        storage.write("a", large.length, () => Readable.from([large]), stop.signal),
      ).rejects.toThrow();
      expect([during.length, await uploads(), await keysOf(storage)]).toEqual([1, [], []]);
    });

    test("sends parts that are too large for memory from disk, again if need be", async () => {
      const { storage, once } = await setUp();
      once(isPart2, () => "reset");
      const bytes = Buffer.concat([large, large.subarray(0, 2 * MIB)]);
      await putInParts((storage as S3Storage).bucket, "a", Readable.from([bytes]), 9 * MIB, signal);
      expect(sha256((await bytesOf(storage, "a"))!)).toBe(sha256(bytes));
    });

    test("above 5 TiB is refused before any request", async () => {
      const { storage, proxy } = await setUp();
      const tooLarge = storage.write("a", 5 * 1024 ** 4 + 1, () => Readable.from([]), signal);
      await expect(tooLarge).rejects.toMatchObject({ code: "too_large" });
      expect(proxy.requests).toEqual([]);
    });
  });

  describe("deletion", () => {
    const isDelete = ({ method }: Intercepted) => method === "DELETE";
    const setVersioning = (bucket: string, Status: "Enabled" | "Suspended") =>
      server.client.setBucketVersioning(bucket, { Status });

    test("is refused on plain MinIO, which ignores If-Match, with both ways on", async () => {
      const { storage, bucket } = await setUp();
      await expect(openRemover(storage, GUARDED, signal)).rejects.toMatchObject({
        name: "Refusal",
        message: expect.stringMatching(/Turn on versioning.*allow_unguarded_delete/),
      });
      expect(await versionsIn(server, bucket)).toEqual([]);
    });

    test("in a dry run writes no probe", async () => {
      const { storage, proxy } = await setUp();
      await openRemover(storage, { ...GUARDED, dryRun: true }, signal);
      expect(proxy.requests.filter(({ method }) => method !== "GET")).toEqual([]);
    });

    test("by version id needs no right to write, and takes older versions in turn", async () => {
      const { storage, proxy, put, bucket } = await setUp({ a: "before versioning" });
      await setVersioning(bucket, "Enabled");
      await put("a", "after");
      proxy.intercept(({ method }) => (method === "PUT" ? s3Error(403, "AccessDenied") : undefined));
      const remover = await openRemover(storage, GUARDED, signal);
      for (const content of ["after", "before versioning"]) {
        expect(await textOf(storage, "a")).toBe(content);
        expect(await remover.remove(await expectedOf(storage, "a"), signal)).toBe("deleted");
      }
      expect(await versionsIn(server, bucket)).toEqual([]);
    });

    test.for([true, false])(
      "spares an overwrite just before the DELETE (versioned from the start: %s)",
      async (versioned) => {
        const { storage, once, put, bucket } = await setUp({ a: "old" }, { versioned });
        await setVersioning(bucket, "Enabled");
        const remover = await openRemover(storage, GUARDED, signal);
        once(isDelete, async () => void (await put("a", "new")));
        await remover.remove(await expectedOf(storage, "a"), signal);
        expect([await textOf(storage, "a"), await versionsIn(server, bucket)]).toEqual(["new", ["a"]]);
      },
    );

    test("of the null version stops when versioning is suspended", async () => {
      const { storage, put, bucket } = await setUp({}, { versioned: true });
      const remover = await openRemover(storage, GUARDED, signal);
      await setVersioning(bucket, "Suspended");
      await put("a", "a");
      const removal = remover.remove(await expectedOf(storage, "a"), signal);
      await expect(removal).rejects.toMatchObject({ code: "unguarded_delete" });
      await expect(openRemover(storage, GUARDED, signal)).rejects.toMatchObject({ name: "Refusal" });
      expect(await versionsIn(server, bucket)).toEqual(["a"]);
    });

    test("is refused below a prefix that MinIO leaves out of versioning", async () => {
      const { bucket, s3 } = await setUp();
      await server.client.setBucketVersioning(bucket, {
        Status: "Enabled",
        ExcludedPrefixes: [{ Prefix: "tmp/" }],
      });
      await openRemover(storageAt(`s3://${bucket}/in/`, s3), GUARDED, signal);
      const excluded = openRemover(storageAt(`s3://${bucket}/tmp/`, s3), GUARDED, signal);
      await expect(excluded).rejects.toMatchObject({ code: "unguarded_delete" });
    });

    test("without a guard checks again before it tries again", async () => {
      const { storage, once, put } = await setUp({ a: "old" });
      const remover = await openRemover(storage, { ...GUARDED, allowUnguarded: true }, signal);
      once(isDelete, async () => (await put("a", "new"), s3Error(503, "SlowDown")));
      expect(await remover.remove(await expectedOf(storage, "a"), signal)).toBe("changed");
      expect(await textOf(storage, "a")).toBe("new");
    });
  });
});
