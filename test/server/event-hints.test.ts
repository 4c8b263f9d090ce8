import { describe, expect, onTestFinished, test } from "vitest";
import { Ledger } from "../../src/ledger/ledger.js";
import { open } from "../../src/index.js";
import { keysInEvents } from "../../src/storage/s3/events.js";
import { project, until } from "../cli/project.js";
import { spawnDaemon } from "../support/cli.js";
import { startProxy } from "../support/fault-proxy.js";
import { describeWith } from "../support/needs.js";
import { freePorts, startMinio } from "../support/s3-servers.js";
import { scratch } from "../support/scratch.js";

const subject = (key: string, name = "lake") => ({ bucket: { name }, object: { key } });
const record = (key: string, name?: string, eventName = "ObjectCreated:Put") => ({
  eventName,
  s3: subject(key, name),
});
const records = (...Records: unknown[]) => ({ Records });
const sns = (message: object) => ({ Type: "Notification", Message: JSON.stringify(message) });

describe("the keys in a webhook's body", () => {
  const source = { input_path: "s3://lake/in", recursive: true, include: [], exclude: ["*.tmp"] };
  const one = records(record("in/a"));
  test.each<[string, unknown, string[] | undefined]>([
    ["S3's", records(record("in/a+b%2B%C3%A9"), record("in/100%")), ["a b+é", "100%"]],
    ["MinIO's", { Key: "lake/in/d/a", ...records(record("in%2Fd%2Fa")) }, ["d/a"]],
    ["EventBridge's", { "detail-type": "Object Deleted", detail: subject("in/a+b") }, ["a+b", "a b"]],
    ["through SNS", sns(one), ["a"]],
    ["through SNS and Lambda", records({ Sns: sns(one) }), ["a"]],
    ["through SNS and SQS, twice", [{ body: JSON.stringify(sns(one)) }, one], ["a"]],
    ["a test event", sns({ Event: "s3:TestEvent", Bucket: "lake" }), []],
    ["a read", records(record("in/a", "lake", "s3:ObjectAccessed:Get")), []],
    ["another bucket", records(record("in/a", "pond")), []],
    [
      "outside the source",
      records(...["inn/a", "in/a.tmp", "in/d/", "in/", "in/.quadmill/x"].map((key) => record(key))),
      [],
    ],
    ["keys that cannot be", records(record(`in/${"a".repeat(1022)}`), record("in/\ud800")), []],
    ["the source itself", records(record("in")), undefined],
    ["a record that is not understood", records(record("in/a"), { s3: { object: 1 } }), undefined],
    ["a subscription", { Type: "SubscriptionConfirmation", Message: "Visit it." }, undefined],
    ["no records", records(), undefined],
    ["null", null, undefined],
  ])("%s", (_name, body, keys) => expect(keysInEvents(JSON.stringify(body), source)).toEqual(keys));
});

test("event_hints needs a bucket and a schedule", async () => {
  const opening = (source: object) =>
    open({ data_dir: scratch(), sources: [{ name: "a", event_hints: true, ...source }] } as never);
  await expect(opening({ input_path: "s3://lake" })).rejects.toThrow(/event_hints.*needs a schedule/);
  await expect(opening({ input_path: ".", schedule: "@daily" })).rejects.toThrow(/only for a bucket/);
});

describeWith(["minio"], "event hints", () => {
  test("MinIO's events cost no listing, are never believed, and give the graph that a listing gives", async () => {
    const [port] = await freePorts(1);
    const api = `http://127.0.0.1:${port}/api`;
    const minio = await startMinio({
      MINIO_NOTIFY_WEBHOOK_ENABLE_quadmill: "on",
      MINIO_NOTIFY_WEBHOOK_ENDPOINT_quadmill: `${api}/sources/inbox/runs`,
    });
    onTestFinished(minio.stop);
    const proxy = await startProxy(minio.s3.endpoint!);
    onTestFinished(proxy.close);
    const bucket = await minio.makeBucket();
    const put = (key: string, text = key) => minio.client.putObject(bucket, key, text);
    const inbox = { name: "inbox", input_path: `s3://${bucket}/in/`, exclude: ["*.tmp"] };
    const s3 = { ...minio.s3, endpoint: proxy.url };
    const { cwd, run } = project([{ ...inbox, schedule: "0 0 29 2 *", event_hints: true }], {}, { s3 });
    await put("in/unannounced");
    await spawnDaemon(["--port", String(port)], { cwd });
    await minio.client.setBucketNotification(bucket, {
      QueueConfiguration: [
        { Queue: "arn:minio:sqs::quadmill:webhook", Event: ["s3:ObjectCreated:*", "s3:ObjectRemoved:*"] },
      ],
    });
    const get = async (path: string) => (await fetch(api + path)).json();
    const post = async (body: unknown) =>
      (
        await (
          await fetch(`${api}/sources/inbox/runs`, { method: "POST", body: JSON.stringify(body) })
        ).json()
      ).status;
    const idle = (holds: (source) => unknown = () => true) =>
      until(async () => {
        const source = await get("/sources/inbox");
        return !source.running && !source.queued && holds(source) && source;
      });

    const keys = Array.from({ length: 30 }, (_, n) => `in/d/a b+é%41 ${n}`);
    await Promise.all([...keys, "in/a.tmp", "out/a"].map((key) => put(key)));
    await idle(({ files }) => files === 30);
    await minio.client.removeObjects(bucket, keys.slice(0, 10));
    await put(keys[29]!, "another version");
    await idle(({ files }) => files === 20);

    expect(await post(records(record("in/unannounced", "pond")))).toBe("ignored");
    // Of a key that is there, of one that only begins others, and of one that MinIO refuses.
    const untrue = [keys[20]!, "in/d/a", "in/../a"];
    await post(
      records(...untrue.map((key) => record(encodeURIComponent(key), bucket, "ObjectRemoved:Delete"))),
    );
    const hinted = await idle();
    expect(hinted).toMatchObject({ files: 20, last_run: { counts: { retracted: 0 } } });
    expect(hinted.last_success_at).toBeUndefined();
    expect((await run("status")).stdout).toMatch(/ on \d hinted keys: .*\n {2}last listing {2}never/);

    // Ten of the twenty that are left are not over half of them, but they are with the first ten.
    await minio.client.removeObjects(bucket, keys.slice(10, 20));
    const held = await idle(({ stale, files }) => stale[0]?.objects === files - 10);
    expect(held.files).toBeGreaterThanOrEqual(15);
    expect(held.stale[0].reason).toBe("held_removal");
    const listings = proxy.requests.filter(({ url }) => url.includes("list-type"));
    expect(listings.filter(({ url }) => !/max-keys=1(&|$)/.test(url))).toEqual([]);

    await run("ingest", "--allow-mass-removal");
    const { runs } = await get("/runs");
    expect(runs[0].counts).toMatchObject({ listed: 11, ingested: 1, unchanged: 10 });
    // Not even a time was other than the listing's: all that came is the one object.
    expect(runs[0].counts.quads_added).toBe(runs.at(-1).counts.quads_added / runs.at(-1).counts.ingested);

    await post({ padding: "x".repeat(2 << 20), ...records(record("in/unannounced", bucket)) });
    const listed = await idle();
    expect(listed.last_run.run_id).not.toBe(runs[0].run_id);
    expect([listed.last_run.hinted_keys, listed.last_run.counts.listed, listed.stale]).toEqual([
      undefined,
      11,
      [],
    ]);

    const mill = await open({ data_dir: `${cwd}/.quadmill`, s3, sources: [{ ...inbox, pipeline: "none" }] });
    onTestFinished(() => mill.close());
    const hints = { keys: ["unannounced", "a.tmp"] };
    expect((await mill.ingest(hints)).hinted_keys).toBe(1);
    // As a run that was killed leaves it.
    const ledger = Ledger.open(`${cwd}/.quadmill`);
    ledger.db.run("UPDATE runs SET running = 1 WHERE id = (SELECT max(id) FROM runs)");
    ledger.close();
    expect((await mill.ingest(hints)).hinted_keys).toBeUndefined();
    for (const changed of [{ processor_iri: "urn:other" }, { exclude: [] }])
      expect(
        (await mill.ingest({ ...hints, processor_iri: "urn:other", ...changed })).hinted_keys,
      ).toBeUndefined();

    await minio.client.setBucketVersioning(bucket, { Status: "Enabled" });
    await Promise.all(["drop/a", "drop/b"].map((key) => put(key)));
    const emptying = {
      input_path: `s3://${bucket}/drop/`,
      output_path: `${cwd}/archive`,
      pipeline: "none",
      delete_from_input: true,
    };
    expect((await mill.ingest({ ...emptying, keys: ["a"] })).counts).toMatchObject({
      ingested: 1,
      deleted: 1,
    });
    // The event of our own deletion.
    expect((await mill.ingest({ ...emptying, keys: ["a"] })).counts).toMatchObject({
      listed: 0,
      gone: 0,
      retracted: 0,
    });
    expect((await mill.ingest(emptying)).counts).toMatchObject({ listed: 1, deleted: 1 });
  });
});
